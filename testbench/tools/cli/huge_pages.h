#pragma once

namespace heddle {

// Asks the system to back the heap with huge pages. A whole chip's state is far beyond the reach of the
// host's TLB with small ones, which costs a quarter of the run time. Where it cannot be had, nothing changes.
void use_huge_pages();

}  // namespace heddle
