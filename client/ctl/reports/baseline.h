// An earlier run of bench, and how a new one differs from it.
#pragma once

#include "absl/status/statusor.h"
#include "client/ctl/reports/reports.h"
#include "proto/clip/file.h"

namespace d4r::ctl {

// Reads what `bench --json` printed, however it was saved. Errors begin with the path.
absl::StatusOr<BenchReport> ReadBaseline(const clip::Path& file);

Comparison Compare(const clip::Path& file, const BenchReport& before, const BenchReport& now);

}  // namespace d4r::ctl
