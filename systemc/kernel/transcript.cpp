#include "systemc/kernel/transcript.h"

#include <algorithm>
#include <cstdio>
#include <iterator>
#include <utility>

namespace heddle {
namespace {

thread_local Transcript* listener = nullptr;

void print_now(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

Transcript::Listening::Listening(Transcript& transcript, const Time& clock)
    : outer_(std::exchange(listener, &transcript)) {
  transcript.clock_ = &clock;
}

Transcript::Listening::~Listening() { listener = outer_; }

void Transcript::print(const std::vector<Transcript*>& transcripts) {
  std::vector<Line> lines;
  for (Transcript* transcript : transcripts) {
    std::ranges::move(transcript->lines_, std::back_inserter(lines));
    transcript->lines_.clear();
  }
  std::ranges::stable_sort(lines, {}, &Line::time);
  for (const Line& line : lines) print_now(line.text);
}

void print_in_order(std::string_view text) {
  if (listener == nullptr) return print_now(text);
  listener->lines_.push_back({*listener->clock_, std::string(text)});
}

}  // namespace heddle
