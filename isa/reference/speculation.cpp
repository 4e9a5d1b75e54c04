#include "isa/reference/speculation.h"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "isa/machine/float_environment.h"
#include "isa/reference/executor.h"
#include "isa/support/thread_team.h"

namespace heddle::reference {
namespace {

// Enough to outweigh the queue's lock, and few enough that the draft stays in its thread's cache.
constexpr std::uint64_t kChunkInstructions = 1 << 13;
constexpr std::size_t kChunksPerRunner = 4;  // so that a long chunk does not hold the other threads up
constexpr std::size_t kMostWritten = 32;     // allocations, which a draft searches one by one

}  // namespace

struct alignas(64) Speculation::Chunk {
  enum class State : std::uint8_t { kFree, kRunning, kReady };

  State state = State::kFree;  // the queue's
  std::uint64_t first = 0, blocks = 0;
  Draft draft;
  ReferenceCounts counts;
  std::uint64_t last_start = 0;  // the warp instructions before its last block
};

// What one thread needs to run chunks.
class Speculation::Runner {
 public:
  explicit Runner(const Speculation& owner)
      : owner_(owner), executor_(owner.launch_, owner.memory_, {}), cluster_(owner.launch_, 0) {}

  std::array<Chunk, kChunksPerRunner>& chunks() { return chunks_; }

  void run(Chunk& chunk) {
    try {
      chunk.draft.start(owner_.written_);
      executor_.start_draft(chunk.draft);
      for (std::uint64_t done = 0; done < chunk.blocks && !chunk.draft.spoilt(); ++done) {
        chunk.last_start = now();
        if (!finish_block(chunk.first + done, chunk.draft)) chunk.draft.spoil();
      }
      chunk.counts = executor_.counts();
    } catch (const std::exception&) {
      chunk.draft.spoil();  // if the fault is real, the caller will meet it
    }
  }

 private:
  std::uint64_t now() const { return executor_.counts().warp_instructions; }

  // The warps take the turns that the Scheduler gives them, up to the point where it would step in.
  bool finish_block(std::uint64_t index, const Draft& draft) {
    const std::uint64_t end = now() + kInstructionsPerTurn, limit = owner_.options_.max_cycles;
    ThreadBlock& block = cluster_.blocks().front();
    executor_.start(cluster_, index, owner_.options_.divergence);
    while (block.awake() != 0) {
      for (const unsigned number : SetBits(block.awake())) {
        WarpState& warp = block.warps()[number];
        if (executor_.run(block, warp, kTurn) == Executor::Pause::kPolling) return false;
        if (draft.spoilt() || now() >= end || (limit != 0 && warp.executed > limit)) return false;
      }
    }
    return block.live() == 0;
  }

  const Speculation& owner_;
  Executor executor_;
  Cluster cluster_;
  std::array<Chunk, kChunksPerRunner> chunks_;
};

// Hands out the chunks of one batch, and has them committed in order.
class Speculation::Queue {
 public:
  Queue(std::uint64_t first, std::uint64_t end, std::uint64_t budget, std::uint64_t block_size)
      : first_(first), next_(first), end_(end), budget_(budget), block_size_(block_size) {}

  void serve(Runner& runner) {
    std::unique_lock lock(mutex_);
    for (Chunk& chunk : runner.chunks()) chunk.state = Chunk::State::kFree;
    while (Chunk* chunk = take(runner, lock)) {
      lock.unlock();
      runner.run(*chunk);
      lock.lock();
      chunk->state = Chunk::State::kReady;
      // Otherwise the thread that commits the chunk before it goes on to this one.
      if (chunk == pending_.front()) commit_ready(lock);
    }
  }

  // These are for when every thread has left.
  const Batch& batch() const { return batch_; }
  const std::deque<Chunk*>& uncommitted() const { return pending_; }

 private:
  // How many blocks the budget seems to leave room for.
  std::uint64_t room() const {
    const std::uint64_t under_way = next_ - first_ - batch_.blocks;
    const std::uint64_t spent = batch_.counts.warp_instructions + under_way * block_size_;
    return stopped_ || spent >= budget_ ? 0 : std::min(divide_up(budget_ - spent, block_size_), end_ - next_);
  }

  Chunk* take(Runner& runner, std::unique_lock<std::mutex>& lock) {
    const auto free_chunk = [&] {
      return std::ranges::find(runner.chunks(), Chunk::State::kFree, &Chunk::state);
    };
    changed_.wait(lock, [&] { return room() == 0 || free_chunk() != runner.chunks().end(); });
    if (room() == 0) return nullptr;
    Chunk& chunk = *pending_.emplace_back(&*free_chunk());
    chunk.state = Chunk::State::kRunning;
    chunk.first = next_;
    chunk.blocks = std::min(divide_up(kChunkInstructions, block_size_), room());
    next_ += chunk.blocks;
    return &chunk;
  }

  void commit_ready(std::unique_lock<std::mutex>& lock) {
    while (!stopped_ && !pending_.empty() && pending_.front()->state == Chunk::State::kReady) {
      Chunk& chunk = *pending_.front();
      const bool in_time = batch_.counts.warp_instructions + chunk.last_start < budget_;
      lock.unlock();
      const bool valid = !chunk.draft.spoilt() && chunk.draft.holds();
      if (valid && in_time) chunk.draft.commit();
      lock.lock();
      batch_.failed = !valid;
      stopped_ = !valid || !in_time;
      if (!stopped_) {
        batch_.blocks += chunk.blocks;
        batch_.counts += chunk.counts;
        block_size_ = divide_up(chunk.counts.warp_instructions, chunk.blocks);
        chunk.state = Chunk::State::kFree;
        pending_.pop_front();
      }
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t first_, next_, end_, budget_, block_size_;
  std::deque<Chunk*> pending_;  // taken, and not committed
  Batch batch_;
  bool stopped_ = false;
};

// The clock counts the instructions of all earlier blocks, and a texture is read past the draft.
bool Speculation::suits(const Launch& launch) {
  return launch.cluster_blocks() == 1 &&
         std::ranges::none_of(launch.kernel->code, [](const Instruction& instruction) {
           return reads_clock(instruction) || instruction.action == Action::kTexture;
         });
}

Speculation::Speculation(const Launch& launch, GlobalMemory& memory, const ReferenceOptions& options)
    : launch_(launch), memory_(memory), options_(options) {
  launch_.stray_read = nullptr;  // so that it is a fault here, and the caller reports it
}

Speculation::~Speculation() = default;

Speculation::Batch Speculation::run(std::uint64_t first, std::uint64_t budget, std::uint64_t block_size) {
  const std::uint64_t end = launch_.grid.count();
  const std::uint64_t blocks = std::min(divide_up(budget, block_size), end - first);
  const std::uint64_t chunks = blocks / divide_up(kChunkInstructions, block_size);
  if (chunks < 2) return {};

  const std::size_t threads = std::min<std::uint64_t>(options_.team->threads(), chunks);
  if (runners_.size() < threads) runners_.resize(threads);
  Queue queue(first, end, budget, block_size);
  options_.team->run(threads, [&](std::size_t thread) {
    const FloatEnvironment environment;
    try {
      if (!runners_[thread]) runners_[thread] = std::make_unique<Runner>(*this);
      queue.serve(*runners_[thread]);
    } catch (const std::bad_alloc&) {
      // The other threads do its share.
    }
  });

  Batch batch = queue.batch();
  if (!follow_discoveries(queue)) return batch;
  batch.failed = false;
  return batch.blocks == 0 ? run(first, budget, block_size) : batch;
}

bool Speculation::follow_discoveries(const Queue& queue) {
  const std::size_t known = written_.size();
  for (const Chunk* chunk : queue.uncommitted()) {
    for (const GlobalMemory::Allocation* allocation : chunk->draft.discovered()) {
      if (written_.size() < kMostWritten && std::ranges::count(written_, allocation) == 0)
        written_.push_back(allocation);
    }
  }
  return written_.size() != known;
}

}  // namespace heddle::reference
