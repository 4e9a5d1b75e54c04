#include "systemc/trace/vcd_mirror.h"

#include <algorithm>
#include <span>

#include "isa/support/bits.h"
#include "systemc/trace/driven_signals.h"

namespace heddle {

void VcdMirror::feed(std::string_view text) {
  while (!text.empty()) {
    const std::size_t length = std::ranges::find_if(text, [](char c) { return c <= ' '; }) - text.begin();
    if (length == text.size()) {
      partial_ += text;
      return;
    }
    if (!partial_.empty()) {
      take(partial_.append(text, 0, length));
      partial_.clear();
    } else if (length != 0) {
      take(text.substr(0, length));
    }
    text.remove_prefix(length + 1);
  }
}

void VcdMirror::take(std::string_view token) {
  if (in_header_) {
    if (token != "$end") return void(command_.emplace_back(token));
    if (!command_.empty()) declare();
    command_.clear();
  } else if (!vector_.empty()) {
    if (vector_[0] == 'b') set(token, std::string_view(vector_).substr(1));
    vector_.clear();
  } else if (token[0] == 'b' || token[0] == 'r' || token[0] == 's') {
    vector_ = token;
  } else if (token[0] != '#' && token[0] != '$') {
    set(token.substr(1), token.substr(0, 1));
  }
}

void VcdMirror::declare() {
  const std::string& keyword = command_[0];
  if (keyword == "$enddefinitions") {
    in_header_ = false;
  } else if (keyword == "$scope") {
    if (++depth_ <= outer_scopes_) return;
    open_.push_back(items_.size());
    items_.push_back({Item::Kind::kEnter, command_.back()});
  } else if (keyword == "$upscope" && depth_ > 0) {
    if (depth_-- <= outer_scopes_) return;
    items_[open_.back()].leave = items_.size();
    open_.pop_back();
    items_.push_back({Item::Kind::kLeave});
  } else if (keyword == "$var" && command_.size() >= 5 && depth_ >= outer_scopes_) {
    const unsigned width = std::max(1, std::stoi(command_[2]));
    const auto [entry, fresh] = values_.try_emplace(command_[3], Value{width, words_.size()});
    if (fresh) words_.resize(words_.size() + divide_up(width, 64));
    items_.push_back({Item::Kind::kSignal, command_[4], entry->second});
    if (open_.empty() && command_[4] == "clk_i") clock_word_ = entry->second.first_word;
    if (open_.empty() && command_[4] == "rst_ni") reset_word_ = entry->second.first_word;
  }
}

void VcdMirror::set(std::string_view code, std::string_view digits) {
  const auto found = values_.find(std::string(code));
  if (found == values_.end()) return;
  const auto [width, first_word] = found->second;
  for (std::uint64_t& word : std::span(words_).subspan(first_word, divide_up(width, 64))) {
    const std::size_t count = std::min<std::size_t>(64, digits.size());
    word = 0;
    for (char digit : digits.substr(digits.size() - count)) word = word << 1 | (digit == '1' ? 1 : 0);
    digits.remove_suffix(count);
  }
}

void VcdMirror::show(SignalSink& sink, bool clock_rose) const {
  for (std::size_t index = 0; index < items_.size(); ++index) {
    const Item& item = items_[index];
    const auto [width, first_word] = item.value;
    if (item.kind == Item::Kind::kEnter) {
      if (!sink.enter(item.name)) index = item.leave - 1;
    } else if (item.kind == Item::Kind::kLeave) {
      sink.leave();
    } else if (first_word == clock_word_) {
      show_gated_clock(sink, item.name, clock_rose);
    } else if (first_word == reset_word_) {
      show_reset(sink, item.name);
    } else if (width <= 64) {
      sink.bits(item.name, width, words_[first_word]);
    } else {
      sink.wide(item.name, std::as_bytes(std::span(words_).subspan(first_word)).first(divide_up(width, 8)));
    }
  }
}

}  // namespace heddle
