#pragma once

// The signals of an AXI4 interface, with the types that `verilator --sc` gives to ports of their widths.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <systemc>
#include <type_traits>

namespace heddle {

enum class AxiBurst : std::uint8_t { kFixed, kIncr, kWrap, kReserved };
enum class AxiResponse : std::uint8_t { kOkay, kExOkay, kSlvErr, kDecErr };

// What the five channels carry in one cycle, at any width.
struct AxiCycle {
  static constexpr unsigned kMaxDataBytes = 128;
  using Data = std::array<std::uint8_t, kMaxDataBytes>;

  struct Handshake {
    bool valid = false, ready = false;
    bool transfers() const { return valid && ready; }
  };
  struct Request {
    std::uint64_t addr = 0;
    std::uint32_t id = 0;
    std::uint8_t len = 0, size = 0;
    AxiBurst burst = AxiBurst::kIncr;
    std::uint8_t lock = 0, cache = 0, prot = 0, qos = 0, region = 0;
  };
  struct WriteData {
    Data data{};
    std::array<std::uint8_t, kMaxDataBytes / 8> strb{};
    bool last = false;

    bool strobe(unsigned lane) const { return (strb[lane / 8] >> (lane % 8) & 1) != 0; }
    void set_strobe(unsigned lane) { strb[lane / 8] |= 1U << (lane % 8); }
  };
  struct WriteResponse {
    std::uint32_t id = 0;
    AxiResponse resp = AxiResponse::kOkay;
  };
  struct ReadData : WriteResponse {
    Data data{};
    bool last = false;
  };
  template <class Payload>
  struct Channel : Handshake, Payload {
    void offer(const Payload& payload) { static_cast<Payload&>(*this) = payload, valid = true; }
  };

  Channel<Request> aw, ar;
  Channel<WriteData> w;
  Channel<WriteResponse> b;
  Channel<ReadData> r;
};

template <unsigned Bits>
using VerilatedType = std::conditional_t<
    Bits == 1, bool,
    std::conditional_t<Bits <= 32, std::uint32_t,
                       std::conditional_t<Bits <= 64, std::uint64_t, sc_dt::sc_bv<int{Bits}>>>>;

// Every signal, as PIN(driver, channel, field, bits, whether every module must have it, ...). A channel's
// valid comes before its payload.
// clang-format off
#define HEDDLE_AXI_REQUEST_PINS(PIN, channel, ...)                 \
  PIN(Manager,     channel, valid,  1,           true,  __VA_ARGS__) \
  PIN(Subordinate, channel, ready,  1,           true,  __VA_ARGS__) \
  PIN(Manager,     channel, id,     IdBits,      false, __VA_ARGS__) \
  PIN(Manager,     channel, addr,   AddressBits, true,  __VA_ARGS__) \
  PIN(Manager,     channel, len,    8,           true,  __VA_ARGS__) \
  PIN(Manager,     channel, size,   3,           true,  __VA_ARGS__) \
  PIN(Manager,     channel, burst,  2,           true,  __VA_ARGS__) \
  PIN(Manager,     channel, lock,   1,           false, __VA_ARGS__) \
  PIN(Manager,     channel, cache,  4,           false, __VA_ARGS__) \
  PIN(Manager,     channel, prot,   3,           false, __VA_ARGS__) \
  PIN(Manager,     channel, qos,    4,           false, __VA_ARGS__) \
  PIN(Manager,     channel, region, 4,           false, __VA_ARGS__)
#define HEDDLE_AXI_PINS(PIN, ...)                               \
  HEDDLE_AXI_REQUEST_PINS(PIN, aw, __VA_ARGS__)                 \
  PIN(Manager,     w, valid, 1,            true,  __VA_ARGS__) \
  PIN(Subordinate, w, ready, 1,            true,  __VA_ARGS__) \
  PIN(Manager,     w, data,  DataBits,     true,  __VA_ARGS__) \
  PIN(Manager,     w, strb,  DataBits / 8, true,  __VA_ARGS__) \
  PIN(Manager,     w, last,  1,            true,  __VA_ARGS__) \
  PIN(Subordinate, b, valid, 1,            true,  __VA_ARGS__) \
  PIN(Manager,     b, ready, 1,            true,  __VA_ARGS__) \
  PIN(Subordinate, b, id,    IdBits,       false, __VA_ARGS__) \
  PIN(Subordinate, b, resp,  2,            false, __VA_ARGS__) \
  HEDDLE_AXI_REQUEST_PINS(PIN, ar, __VA_ARGS__)                 \
  PIN(Subordinate, r, valid, 1,            true,  __VA_ARGS__) \
  PIN(Manager,     r, ready, 1,            true,  __VA_ARGS__) \
  PIN(Subordinate, r, id,    IdBits,       false, __VA_ARGS__) \
  PIN(Subordinate, r, data,  DataBits,     true,  __VA_ARGS__) \
  PIN(Subordinate, r, resp,  2,            false, __VA_ARGS__) \
  PIN(Subordinate, r, last,  1,            true,  __VA_ARGS__)
// clang-format on

// A member for each signal, under the standard's name in lower case: awvalid, awready, awid, awaddr and so
// on. Those that the manager drives are FromManager<T>, and the others FromSubordinate<T>.
template <template <class> class FromManager, template <class> class FromSubordinate, unsigned DataBits,
          unsigned AddressBits, unsigned IdBits>
class AxiPins {
  static_assert(std::has_single_bit(DataBits) && DataBits >= 8 && DataBits <= 8 * AxiCycle::kMaxDataBytes,
                "AXI4 data is 8, 16, 32 and so on up to 1024 bits wide");
  static_assert(AddressBits >= 1 && AddressBits <= 64, "an AXI4 address has 1 to 64 bits");
  static_assert(IdBits >= 1 && IdBits <= 32, "an AXI4 ID has 1 to 32 bits");
  static_assert(std::endian::native == std::endian::little);

  std::string prefix_;

 public:
  // Each member is named NAME_awvalid and so on.
  explicit AxiPins(const char* name = sc_core::sc_gen_unique_name("axi")) : prefix_(name) {}

#define HEDDLE_AXI_DECLARE(driver, channel, field, bits, ...) \
  From##driver<VerilatedType<(bits)>> channel##field{(prefix_ + "_" #channel #field).c_str()};
  HEDDLE_AXI_PINS(HEDDLE_AXI_DECLARE, )
#undef HEDDLE_AXI_DECLARE

  // Binds these ports to AxiSignals, or to the ports of a parent module.
  template <template <class> class M, template <class> class S>
  void bind(AxiPins<M, S, DataBits, AddressBits, IdBits>& other) {
#define HEDDLE_AXI_BIND(driver, channel, field, ...) channel##field.bind(other.channel##field);
    HEDDLE_AXI_PINS(HEDDLE_AXI_BIND, )
#undef HEDDLE_AXI_BIND
  }

  // Copies the inputs to `cycle`, or the outputs from it. Both leave a payload alone while it is not valid.
#define HEDDLE_AXI_COPY(driver, channel, field, bits, required, copy) \
  if (is_live(cycle.channel, &cycle.channel.field)) copy(channel##field, cycle.channel.field);
  void sample(AxiCycle& cycle) const { HEDDLE_AXI_PINS(HEDDLE_AXI_COPY, read_input) }
  void drive(const AxiCycle& cycle) { HEDDLE_AXI_PINS(HEDDLE_AXI_COPY, write_output) }
#undef HEDDLE_AXI_COPY

  friend void sc_trace(sc_core::sc_trace_file* file, const AxiPins& pins, const std::string& path) {
#define HEDDLE_AXI_TRACE(driver, channel, field, ...) \
  sc_core::sc_trace(file, pins.channel##field, path + "." #channel #field);
    HEDDLE_AXI_PINS(HEDDLE_AXI_TRACE, )
#undef HEDDLE_AXI_TRACE
  }

 private:
  static bool is_live(const AxiCycle::Handshake& channel, const void* field) {
    return channel.valid || field == &channel.valid || field == &channel.ready;
  }

  template <class T, class Field>
  static void read_input(const sc_core::sc_in<T>& pin, Field& field) {
    const T& value = pin.read();
    if constexpr (std::is_scalar_v<Field>) {
      field = static_cast<Field>(value);
    } else if constexpr (std::is_scalar_v<T>) {
      std::memcpy(field.data(), &value, sizeof(T));
    } else {
      for (int index = 0; index < value.size(); ++index) {
        const std::uint32_t word = value.get_word(index);
        std::memcpy(&field[sizeof(word) * index], &word, sizeof(word));
      }
    }
  }
  template <class T, class Field>
  static void read_input(const sc_core::sc_out<T>& /*pin*/, Field& /*field*/) {}

  template <class T, class Field>
  static void write_output(sc_core::sc_out<T>& pin, const Field& field) {
    T value{};
    if constexpr (std::is_scalar_v<Field>) {
      value = static_cast<T>(field);
    } else if constexpr (std::is_scalar_v<T>) {
      std::memcpy(&value, field.data(), sizeof(T));
    } else {
      for (int index = 0; index < value.size(); ++index) {
        std::uint32_t word = 0;
        std::memcpy(&word, &field[sizeof(word) * index], sizeof(word));
        value.set_word(index, word);
      }
    }
    pin.write(value);
  }
  template <class T, class Field>
  static void write_output(sc_core::sc_in<T>& /*pin*/, const Field& /*field*/) {}
};

template <class T>
using AxiSignal = sc_core::sc_signal<T>;

template <unsigned DataBits = 256, unsigned AddressBits = 64, unsigned IdBits = 4>
using AxiSignals = AxiPins<AxiSignal, AxiSignal, DataBits, AddressBits, IdBits>;
template <unsigned DataBits = 256, unsigned AddressBits = 64, unsigned IdBits = 4>
using AxiManagerPorts = AxiPins<sc_core::sc_out, sc_core::sc_in, DataBits, AddressBits, IdBits>;
template <unsigned DataBits = 256, unsigned AddressBits = 64, unsigned IdBits = 4>
using AxiSubordinatePorts = AxiPins<sc_core::sc_in, sc_core::sc_out, DataBits, AddressBits, IdBits>;
template <unsigned DataBits = 256, unsigned AddressBits = 64, unsigned IdBits = 4>
using AxiMonitorPorts = AxiPins<sc_core::sc_in, sc_core::sc_in, DataBits, AddressBits, IdBits>;

}  // namespace heddle

// Binds the AXI4 ports of a Verilated model, or of any other module, to AxiSignals. The ports are named
// PREFIXawvalid and so on, with or without _i or _o at the end. The prefix may be left out:
//
//   HEDDLE_BIND_AXI(bus, memory);            // memory.awvalid_i, memory.awready_o, ...
//   HEDDLE_BIND_AXI(bus, memory, s_axi_);    // memory.s_axi_awvalid, memory.s_axi_awready, ...
#define HEDDLE_BIND_AXI(signals, module, ...) \
  [](auto& bus, auto& ports) { HEDDLE_AXI_PINS(HEDDLE_AXI_BIND_NAMED, __VA_ARGS__) }(signals, module)

#define HEDDLE_AXI_BIND_NAMED(driver, channel, field, bits, required, prefix)                            \
  if constexpr (requires { ports.prefix##channel##field; }) {                                            \
    ports.prefix##channel##field.bind(bus.channel##field);                                               \
  } else if constexpr (requires { ports.prefix##channel##field##_i; }) {                                 \
    ports.prefix##channel##field##_i.bind(bus.channel##field);                                           \
  } else if constexpr (requires { ports.prefix##channel##field##_o; }) {                                 \
    ports.prefix##channel##field##_o.bind(bus.channel##field);                                           \
  } else {                                                                                               \
    static_assert(!(required) || sizeof(ports) == 0, "the module has no port " #prefix #channel #field); \
  }
