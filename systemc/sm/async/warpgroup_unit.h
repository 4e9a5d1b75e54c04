#pragma once

#include <list>

#include "isa/machine/warpgroup.h"
#include "systemc/sm/async/async_unit.h"

namespace heddle {

class WarpgroupUnitState {
 public:
  explicit WarpgroupUnitState(const SmContext& context) : warps_(context) {}

 protected:
  struct Warp {
    std::uint32_t shared_base = 0, shared_bytes = 0;
    std::uint8_t block_slot = 0, in_block = 0;
    std::uint16_t registers = 0;  // of each thread
    unsigned unstarted = 0;       // products that have not had their first step
    std::uint32_t committed_groups = 0;
    std::vector<LightOperation> unmatched;  // products that its warpgroup's other warps have yet to issue
    std::vector<std::uint32_t> groups;      // of each product that has not ended
    LightOperation held;                    // a product that waits for room, or a wait
  };
  struct Tenant {
    std::array<std::uint8_t, kMaxWarps> warps{};  // their slots
    unsigned spare_registers = 0;                 // for each lane of one warp
  };
  struct Product {
    WarpgroupMode mode;
    std::array<LightOperation, kWarpgroupWarps> operations;
    std::vector<std::uint32_t> offsets;  // A's if it is in shared memory, then B's
    std::vector<Chunk> chunks;
    unsigned requested = 0, received = 0;  // chunks
    unsigned step = 0;

    unsigned a_chunks() const { return offsets.size() - mode.steps * mode.step_chunks(); }
  };
  struct Read {
    Product* product = nullptr;
    unsigned first = 0;
    std::uint8_t tag = 0;
    bool done = false;
  };

  PerWarp<Warp> warps_;
  std::vector<Tenant> tenants_;  // by block slot
  std::list<Product> products_;
  std::vector<Read> reads_;  // the oldest first
  std::uint8_t next_tag_ = 0;
  std::optional<WarpgroupProduct> arithmetic_;
  unsigned awaited_runs_ = 0;  // of the step under way
  Cycle next_step_ = 0, next_product_ = 0;
  DelayLine<std::array<LightOperation, kWarpgroupWarps>> ending_;
  DelayLine<LightOperation> results_;
  WarpMask resumed_ = 0;
  bool faulted_ = false;
  std::uint64_t products_done_ = 0, busy_cycles_ = 0;
};

// Runs the asynchronous products of a warpgroup on the four tensor cores together. A product starts when all
// four warps have issued it. Its operands stream from shared memory, B once for all four, and it takes a step
// for each eight columns, in which it reads and writes the accumulators in the register file. The unit also
// keeps each block's pool of registers.
class WarpgroupUnit final : public AsyncUnit<WarpgroupPorts, WarpgroupUnitState> {
 public:
  using AsyncUnit::AsyncUnit;

  // Empty unless the warp waits for the others of its warpgroup.
  std::string wait_of(unsigned warp) const;

  void check_inputs() const override;
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;

 private:
  void tick() override;
  void start(const WarpStart& start);
  void accept(const LightOperation& operation);
  void set_registers(LightOperation operation);
  InlineVector<unsigned, kWarpgroupWarps> missing_quarters(const Warp& warp) const;
  void match(const Warp& warp);
  void check_window(const Product& product);
  void try_to_resume(unsigned slot);
  void request_chunks();
  void take_chunks(const LsuResult& result);
  void begin_step(Product& product);
  void end_step(const RunValues& addends);
};

}  // namespace heddle
