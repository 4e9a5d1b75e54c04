// Sends each bundle, as `pack` lays it out, into a module that takes it apart as a struct of the package. The
// fields must come out as they went in.

#include <cstdlib>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "heddle/pipeline_messages.h"
#include "testbench/cosim/bundle_pins.h"
#include "testbench/cosim/generate/bundles_package.h"
#include "testbench/cosim/generate/port_catalog.h"
#include "testbench/cosim/packed_fields.h"
#include "testbench/tests/rtl/support/design_under_test.h"
#include "testbench/tests/unit/support/files.h"

namespace heddle::test {
namespace {

constexpr const char* kTop = "heddle_unpacker";

// A list is put together item by item, so that the order of its indices counts.
std::string member_expression(const Layout& bundle, const Field& field) {
  const std::string member = fmt::format("{}_i.{}", bundle.name, member_name(field));
  if (!field.is_list) return member;
  std::vector<std::string> items;
  for (unsigned index = field.count; index-- > 0;) items.push_back(fmt::format("{}[{}]", member, index));
  return fmt::format("{{{}}}", fmt::join(items, ", "));
}

std::string unpacker_text() {
  std::vector<std::string> ports;
  std::string body;
  for (const Layout* bundle : port_catalog().bundles) {
    ports.push_back(fmt::format("input heddle_bundles_pkg::{} {}_i", struct_name(*bundle), bundle->name));
    for (const Field& field : bundle->fields) {
      const std::string output = fmt::format("{}_{}_o", bundle->name, field.name);
      ports.push_back(fmt::format("output logic [{}:0] {}", field.count * field.width - 1, output));
      body += fmt::format("assign {} = {};\n", output, member_expression(*bundle, field));
    }
  }
  return fmt::format("module {} (\n{});\n{}endmodule\n", kTop, fmt::join(ports, ",\n"), body);
}

RtlDesign build_unpacker() {
  const ScratchFolder folder, cache;
  folder.write("heddle_bundles_pkg.sv", read_file(source_path("rtl/common/heddle_bundles_pkg.sv")));
  folder.write(kTop + std::string(".sv"), unpacker_text());
  setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
  setenv("HEDDLE_RTL_FLAGS", "-O0", 1);
  return build_rtl({.folders = {folder.path()}}, kTop);
}

// Fills the struct itself, so that the values owe nothing to any packing.
void randomize(const Layout& layout, std::byte* bundle, Random& random) {
  for (const Field& field : layout.fields) {
    const unsigned step = field.word_bytes;
    for (std::size_t done = 0; done < field.count * field.item_bytes; done += step) {
      std::byte* place = bundle + field.offset + done;
      if (field.bundle != nullptr) {
        randomize(*field.bundle, place, random);
        continue;
      }
      const std::uint64_t value =
          field.value_names.empty() ? random.next() : random.below(field.value_names.size());
      const std::uint64_t kept = value & low_bits(field.width);
      std::memcpy(place, &kept, step);
    }
  }
}

// One bundle's way through the module.
class Passage : BundlePins {
 public:
  Passage(RtlInstance& rtl, const Layout& layout)
      : BundlePins(rtl, layout, true, {.prefix = layout.name + "_", .has_valid = false}),
        rtl_(rtl),
        layout_(layout),
        input_(rtl.connect(layout.name + "_i", layout.width, false, nullptr)) {}

  void send(const void* bundle) {
    Bits bits;
    bundles::pack(layout_, bundle, bits);
    std::memcpy(input_, bits.data(), RtlInstance::bytes_of(layout_.width));
    rtl_.settle();
  }
  void receive(void* bundle) const { sample(bundle, 0); }
  // The port and the bits that carry the first integer in which it is not this bundle. Empty if there is
  // none.
  std::string difference_from(const void* bundle) const {
    const Leaf& last = *std::ranges::max_element(leaves_of(layout_), {}, &Leaf::offset);
    std::vector<std::byte> received(last.offset + last.bytes);
    receive(received.data());
    for (const Leaf& leaf : leaves_of(layout_)) {
      if (std::memcmp(&received[leaf.offset], static_cast<const std::byte*>(bundle) + leaf.offset,
                      leaf.bytes) != 0)
        return signal_at(leaf.offset, 0);
    }
    return "";
  }

 private:
  RtlInstance& rtl_;
  const Layout& layout_;
  void* input_;
};

template <Bundle T>
std::string report_of(RtlInstance& rtl, const T& changed) {
  Passage passage(rtl, layout_of<T>());
  const T plain{};
  passage.send(&changed);
  return passage.difference_from(&plain);
}

// One test, since the module takes seconds to build.
TEST(BundlesPackage, LaysOutEveryBundleAsPackDoes) {
  RtlInstance rtl(build_unpacker());
  Random random(setting("HEDDLE_SEED", 1));
  for (const Layout* layout : port_catalog().bundles) {
    Passage passage(rtl, *layout);
    std::size_t bytes = 0;
    for (const Field& field : layout->fields)
      bytes = std::max(bytes, field.offset + field.count * field.item_bytes);
    std::vector<std::byte> sent(bytes), received(bytes);
    for (unsigned round = 0; round < 20; ++round) {
      randomize(*layout, sent.data(), random);
      passage.send(sent.data());
      passage.receive(received.data());
      ASSERT_EQ(passage.difference_from(sent.data()), "") << layout->name;
      ASSERT_EQ(received, sent) << layout->name;
    }
  }
  EXPECT_NO_THROW(rtl.check_ports());

  EXPECT_EQ(report_of(rtl, Redirect{.exited = true}), "Redirect_exited_o");
  LsuResult result;
  result.data[2][5] = 1;
  EXPECT_EQ(report_of(rtl, result), "LsuResult_data_o[2239:2208] (item 2, word 5)");
  MicroOp op;
  op.rows.sources[1] = 7;
  EXPECT_EQ(report_of(rtl, op), "MicroOp_rows_o[26:18] (sources, item 1)");
}

}  // namespace
}  // namespace heddle::test
