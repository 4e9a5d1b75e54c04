#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "systemc/kernel/clock.h"

namespace heddle {

class LinkBase {
 public:
  LinkBase() = default;
  LinkBase(const LinkBase&) = delete;
  LinkBase& operator=(const LinkBase&) = delete;
  virtual ~LinkBase() = default;

 protected:
  void join(ClockDomain* from, ClockDomain* to, Time latency);
  void note_mail();
  // Brings the receiver's clock up to its present.
  void approach_receiver();

  bool keeps_mail_ = false, has_mail_ = false;

 private:
  friend class Island;
  friend class Timekeeper;
  virtual void deliver_mail() = 0;
  virtual void prefetch_mail() const = 0;

  ClockDomain *from_ = nullptr, *to_ = nullptr;
  Time latency_ = 0;
};

// A long wire from one island to another. Each message says when it is due, which is at least the link's
// latency after it is sent. The receiver gets it at some time before then, and must not let that time matter.
// There is no back-pressure, so the sender keeps count of the receiver's room.
template <class Message>
class alignas(kHostLineBytes) Link final : public LinkBase {
 public:
  using Receiver = std::function<void(std::span<const Message>)>;

  // A clock is null for an end that follows SystemC's time. An edge `latency` after the sending may see it.
  void join(ClockDomain* from, ClockDomain* to, Time latency, Receiver receiver) {
    receiver_ = std::move(receiver);
    LinkBase::join(from, to, latency);
  }

  [[gnu::always_inline]] void send(const Message& message) {
    if (!has_mail_) [[unlikely]] {
      return send_first(message);
    }
    mail_.emplace_back() = message;
  }

 private:
  [[gnu::noinline]] void send_first(Message message) {
    if (!keeps_mail_) return deliver({&message, 1});
    note_mail();
    mail_.push_back(message);
  }
  void deliver(std::span<const Message> messages) {
    approach_receiver();
    receiver_(messages);
  }
  void deliver_mail() override {
    deliver(mail_);
    usual_size_ = mail_.size();
    mail_.clear();
    has_mail_ = false;
  }
  // For the receiver what has come, and for the sender the room that it will need.
  void prefetch_mail() const override {
    prefetch(mail_.data(), std::max(mail_.size(), usual_size_) * sizeof(Message));
  }

  std::vector<Message> mail_;
  std::size_t usual_size_ = 0;
  Receiver receiver_;
};

}  // namespace heddle
