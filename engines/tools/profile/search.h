// Runs each instance on a job, and finds the fastest that is right.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engines/tools/profile/job.h"
#include "kernels/device/device.h"

namespace d4r::profile {

struct Trial {
  int id = 0;  // among the instances of its op and type
  std::string name;
  ProductTile tile;
  int parts = 1;
  bool supported = true;
  std::string fault;  // what verification found
  double milliseconds = 0;
  int runs = 0;          // that the time is the mean of
  bool dropped = false;  // far behind after one run
};

// By id. The CPU back end has one kernel for everything.
std::vector<Trial> ListInstances(const DeviceInfo& device, Direction direction, Element element);

struct SearchOptions {
  std::optional<int> instance;
  bool list_only = false;  // only find out which instances support the job
  bool quick = false;      // time each once, and only those near the best at length
  bool verify_whole = false;
  bool verify_winner_whole = false;  // also where that takes long
};

struct Findings {
  const Trial* best() const { return best_index < 0 ? nullptr : &trials[best_index]; }

  std::vector<Trial> trials;
  int best_index = -1;
  double best_milliseconds = 0;
  int64_t checked = 0;  // elements of the result
  std::string log;
  // With the best tile, if the job is that one product and nothing else, and all of its result was verified.
  std::optional<ProductOp> winner;
};

absl::StatusOr<Findings> Search(Device& device, const Job& job, const SearchOptions& options);

}  // namespace d4r::profile
