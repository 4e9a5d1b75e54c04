#pragma once

#include <cstdint>

#include "isa/machine/warp.h"

namespace heddle {

// Seeded operands, many of them with the runs of zeros and ones at which arithmetic goes wrong.
class RandomOperands {
 public:
  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9e37'79b9'7f4a'7c15;
    z = (z ^ z >> 30) * 0xbf58'476d'1ce4'e5b9;
    z = (z ^ z >> 27) * 0x94d0'49bb'1331'11eb;
    return z ^ z >> 31;
  }

  std::uint64_t value(unsigned bits) {
    const std::uint64_t all = ~std::uint64_t{0} >> (64 - bits), word = next() & all,
                        run = all >> next() % bits;
    const std::uint64_t choices[] = {
        word, word, word & run, word | run, word & ~run, (word | ~run) & all, (word | run) - next() % 3};
    return choices[next() % std::size(choices)] & all;
  }

  Row row() {
    Row words;
    for (std::uint32_t& word : words) word = value(32);
    return words;
  }

 private:
  std::uint64_t state_ = 1;
};

}  // namespace heddle
