// The arguments of ckProfiler and of the older drivers, and files of them, as `d4rctl profile --help` says.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engines/tools/profile/job.h"

namespace d4r::profile {

using Words = std::vector<std::string>;

// `words` start with the op, and may hold --bias, --relu and --type=NAME anywhere.
absl::StatusOr<Job> ParseJob(const Words& words);

// A line is a whole job, or a shape that completes `head`: a job without its shape, an op alone, or nothing.
absl::StatusOr<std::vector<Job>> ReadSweep(const std::filesystem::path& file, const Words& head);

// The engines' products at an output size, which is WxH.
absl::StatusOr<std::vector<Job>> TuningJobs(const std::string& output);

}  // namespace d4r::profile
