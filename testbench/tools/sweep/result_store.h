#pragma once

#include <map>
#include <optional>
#include <string>

#include "testbench/tools/sweep/plan.h"

namespace heddle {

struct PointResult {
  int status = 0;  // as `heddle run` would exit
  std::string error;
  std::map<std::string, std::string> figures;  // numbers, as the CSV shows them
};

// The folder where each point leaves its result, statistics and output. A result appears whole or not at all.
class ResultStore {
 public:
  explicit ResultStore(std::string folder);

  const std::string& folder() const { return folder_; }
  std::string path(const Point& point, const char* extension) const {
    return folder_ + "/" + point.id + extension;
  }

  // Nothing if the point has not finished, or another build of Heddle ran it.
  std::optional<PointResult> read(const Point& point) const;
  void write(const Point& point, const PointResult& result) const;
  void forget(const Point& point) const;

 private:
  std::string folder_;
  std::string build_;  // a digest of this program, which changes more often than its version
};

}  // namespace heddle
