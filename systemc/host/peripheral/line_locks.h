#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

namespace heddle {

// The lock wires between SmModules, which TLM's generic payload lacks. While one SM has an atomic in flight
// on a line, no other has an atomic or a write there. Those that must wait take their turns in order.
class LineLocks {
 public:
  enum class Use : std::uint8_t { kWrite, kAtomic };

  class Client {
   public:
    // Its turn may have come: it should call try_lock() again, later.
    virtual void on_unlock() = 0;

   protected:
    ~Client() = default;
  };

  // The one table of all the modules that exist.
  static std::shared_ptr<LineLocks> shared();

  // After a refusal the client has a place in the line's queue, until it succeeds or calls stop_waiting().
  bool try_lock(std::uint64_t line, Client& client, Use use);
  void unlock(std::uint64_t line, Client& client, Use use);
  void stop_waiting(std::uint64_t line, Client& client);
  // For a client that is being destroyed. It calls no other.
  void forget(Client& client);

 private:
  struct Hold {
    Client* client;
    Use use;
    bool operator==(const Hold&) const = default;
  };
  struct Line {
    std::vector<Hold> holds;
    std::vector<Client*> queue;
  };

  void pass_on(std::uint64_t line);

  std::unordered_map<std::uint64_t, Line> lines_;  // only those in use
};

}  // namespace heddle
