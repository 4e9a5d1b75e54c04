#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "systemc/host/driver/system.h"

namespace heddle::cuda {

struct Runtime;

// The work that a stream takes at once, or that a graph keeps for later.
struct KernelWork {
  FunctionId function;
  LaunchShape shape;  // its stream is of no account
  std::vector<std::byte> parameters;
  LaunchHints hints;
};
struct CopyWork {
  Strided to, from;
  Box box;
};
struct FillWork {
  Strided to;
  std::string pattern;
  Box box;
};
struct HostWork {
  void (*function)(void*);
  void* data;
};
using Work = std::variant<KernelWork, CopyWork, FillWork, HostWork>;

// Nodes of work, each of which waits for some earlier ones. A kernel with LaunchShape::dependent may overlap
// one of those.
struct Graph {
  using NodeList = std::vector<std::size_t>;
  struct Node {
    Work work;
    NodeList after;
  };

  ContextId context;
  std::vector<Node> nodes;
};

// A graph that is ready to be launched. Its branches run on streams of its own.
struct ExecutableGraph {
  std::shared_ptr<const Graph> graph;
  std::vector<StreamId> branch_streams;
  // Its launches run one after the other.
  std::shared_ptr<Streams::Mark> last_end = std::make_shared<Streams::Mark>();
};

// Adds the work to the stream's capture if it has one, and otherwise queues it.
void submit(Runtime& runtime, Work work, StreamId stream);
void launch_graph(Runtime& runtime, ExecutableGraph& executable, StreamId stream);

}  // namespace heddle::cuda
