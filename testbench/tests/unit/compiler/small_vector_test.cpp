#include "isa/support/small_vector.h"

#include <gmock/gmock.h>
#include <random>
#include <vector>

namespace heddle::test {
namespace {

TEST(SmallVector, ActsAsAVectorWithinItsRoomAndBeyond) {
  std::mt19937 random(1);
  SmallVector<unsigned, 2> small;
  std::vector<unsigned> plain;
  for (unsigned step = 0; step < 5000; ++step) {
    const auto size = static_cast<unsigned>(plain.size());
    const unsigned at = random() % (size + 1), end = at + random() % (size - at + 1);
    const auto is_unwanted = [&](unsigned item) { return item % 5 == at; };
    switch (random() % 10) {
      case 0:
        small.erase(small.begin() + at, small.begin() + end);
        plain.erase(plain.begin() + at, plain.begin() + end);
        break;
      case 1:
        small.erase_if(is_unwanted);
        std::erase_if(plain, is_unwanted);
        break;
      case 2:
        small = SmallVector(small);
        break;
      case 3:
        small = std::exchange(small, {step});
        break;
      case 4:
        small.push_back(step);
        plain.push_back(step);
        break;
      default:
        small.insert(small.begin() + at, step);
        plain.insert(plain.begin() + at, step);
    }
    ASSERT_THAT(std::vector(small.begin(), small.end()), testing::ElementsAreArray(plain)) << "step " << step;
  }
}

}  // namespace
}  // namespace heddle::test
