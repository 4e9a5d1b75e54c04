// It must not compile with LEFT_OUT or LISTED_TWICE defined.

#include <heddle/bundle.h>

struct Request {
  std::uint32_t address = 0, lanes = 0;

  static constexpr void fields(auto& self, auto visit) {
    visit("address", self.address);
#if defined(LISTED_TWICE)
    visit("lanes", self.address);
#elif !defined(LEFT_OUT)
    visit("lanes", self.lanes);
#endif
  }
};

unsigned request_width() { return heddle::layout_of<Request>().width; }
