#include "testbench/tools/cudart/graph.h"

#include <algorithm>
#include <utility>

#include "testbench/tools/cudart/transfers.h"

namespace heddle::cuda {
namespace {

struct WorkQueuer {
  Runtime& runtime;
  StreamId stream;

  void operator()(const KernelWork& kernel) const {
    LaunchShape shape = kernel.shape;
    shape.stream = stream;
    runtime.system.launch(kernel.function, shape, kernel.parameters, kernel.hints);
  }
  void operator()(const CopyWork& copy) const { runtime.system.copy(copy.to, copy.from, copy.box, stream); }
  void operator()(const FillWork& fill) const {
    runtime.system.fill(fill.to, fill.pattern, fill.box, stream);
  }
  // Unlike a callback, it is not called after a kernel has failed.
  void operator()(const HostWork& host) const {
    runtime.threads.call_back(
        [&context = runtime.context_of(stream), host] {
          return [host, status = context.error] {
            if (status == Status::kSuccess) host.function(host.data);
          };
        },
        stream);
  }
};

// Since the capture, the program may have freed what a node uses.
struct WorkChecker {
  Runtime& runtime;

  void operator()(const KernelWork& kernel) const {
    require(runtime.system.memory().find(runtime.system.programs().function(kernel.function).code_address) !=
                nullptr,
            Status::kInvalidFunction);
  }
  void operator()(const CopyWork& copy) const {
    checked_target(runtime, copy.to, copy.box);
    checked_buffer(runtime, copy.from, copy.box);
  }
  void operator()(const FillWork& fill) const {
    require(checked_target(runtime, fill.to, fill.box) != nullptr);
  }
  void operator()(const HostWork& /*host*/) const {}
};

// The branch of each node. A node goes on with the first branch that ends in a node for which it waits, and
// otherwise opens a new one.
std::vector<std::size_t> branches_of(const Graph& graph) {
  std::vector<std::size_t> branches, last_nodes;
  for (const Graph::Node& node : graph.nodes) {
    const auto before = std::ranges::find_if(
        node.after, [&](std::size_t other) { return last_nodes[branches[other]] == other; });
    const std::size_t branch = before != node.after.end() ? branches[*before] : last_nodes.size();
    last_nodes.resize(std::max(last_nodes.size(), branch + 1));
    last_nodes[branch] = branches.size();
    branches.push_back(branch);
  }
  return branches;
}

void wait_for_marks(Streams& streams, StreamId stream, std::vector<Streams::Mark> marks) {
  streams.enqueue(stream, [](const Streams::Done& done) { done(); }, std::move(marks));
}

}  // namespace

void submit(Runtime& runtime, Work work, StreamId stream) {
  if (runtime.captures.has(stream)) return runtime.captures.add(stream, std::move(work));
  std::visit(WorkQueuer{runtime, stream}, work);
}

void launch_graph(Runtime& runtime, ExecutableGraph& executable, StreamId stream) {
  Streams& streams = runtime.system.streams();
  const std::shared_ptr<const Graph> graph = executable.graph;
  const Streams::Traits traits = streams.traits(stream);
  require(traits.context == graph->context);
  for (const Graph::Node& node : graph->nodes) std::visit(WorkChecker{runtime}, node.work);

  const std::vector<std::size_t> branches = branches_of(*graph);
  for (const std::size_t branch : branches) {
    if (branch == executable.branch_streams.size())
      executable.branch_streams.push_back(streams.create(graph->context, 0, false));
  }
  // Queueing may wait, and another thread may destroy the executable graph meanwhile.
  const std::vector<StreamId> branch_streams = executable.branch_streams;
  const std::shared_ptr<Streams::Mark> last_end = executable.last_end;
  wait_for_marks(streams, stream, {*last_end});
  const Streams::Mark start = streams.end_of(stream);

  std::vector<Streams::Mark> ends;
  for (const Graph::Node& node : graph->nodes) {
    const StreamId own = branch_streams[branches[ends.size()]];
    std::vector<Streams::Mark> waits;
    for (const std::size_t before : node.after) {
      if (ends[before].stream != own) waits.push_back(ends[before]);
    }
    if (node.after.empty()) waits.push_back(start);
    if (!waits.empty()) wait_for_marks(streams, own, std::move(waits));
    Work work = node.work;
    if (auto* kernel = std::get_if<KernelWork>(&work))
      kernel->hints.priority = kernel->hints.priority.value_or(traits.priority);
    std::visit(WorkQueuer{runtime, own}, work);
    ends.push_back(streams.end_of(own));
  }
  wait_for_marks(streams, stream, std::move(ends));
  *last_end = streams.end_of(stream);
}

}  // namespace heddle::cuda
