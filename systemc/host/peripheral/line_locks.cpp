#include "systemc/host/peripheral/line_locks.h"

#include <algorithm>

namespace heddle {

std::shared_ptr<LineLocks> LineLocks::shared() {
  static std::weak_ptr<LineLocks> existing;
  std::shared_ptr<LineLocks> locks = existing.lock();
  if (!locks) existing = locks = std::make_shared<LineLocks>();
  return locks;
}

// A client's own accesses never hold each other up, since its memory keeps their order.
bool LineLocks::try_lock(std::uint64_t line, Client& client, Use use) {
  auto& [holds, queue] = lines_[line];
  const bool in_the_way = std::ranges::any_of(holds, [&](const Hold& hold) {
    return hold.client != &client && (use == Use::kAtomic || hold.use == Use::kAtomic);
  });
  if (in_the_way || (!queue.empty() && queue.front() != &client)) {
    if (std::ranges::count(queue, &client) == 0) queue.push_back(&client);
    return false;
  }
  holds.push_back({&client, use});
  if (!queue.empty()) stop_waiting(line, client);
  return true;
}

void LineLocks::unlock(std::uint64_t line, Client& client, Use use) {
  std::vector<Hold>& holds = lines_.at(line).holds;
  holds.erase(std::ranges::find(holds, Hold{&client, use}));
  pass_on(line);
}

void LineLocks::stop_waiting(std::uint64_t line, Client& client) {
  std::erase(lines_[line].queue, &client);
  pass_on(line);
}

void LineLocks::pass_on(std::uint64_t line) {
  const auto& [holds, queue] = lines_.at(line);
  if (!queue.empty()) return queue.front()->on_unlock();
  if (holds.empty()) lines_.erase(line);
}

void LineLocks::forget(Client& client) {
  for (auto& [address, line] : lines_) {
    std::erase_if(line.holds, [&](const Hold& hold) { return hold.client == &client; });
    std::erase(line.queue, &client);
  }
}

}  // namespace heddle
