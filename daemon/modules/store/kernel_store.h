// Decides which native kernels the CUDA bridge gets, and keeps their files in memory from one game to the
// next.
//
// It keeps 256 MiB of code objects, and drops those unused longest. The bridge waits 3 s for an answer, and
// after that does not ask for 30 s.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "daemon/metrics/metrics.h"
#include "daemon/modules/store/file_cache.h"
#include "daemon/modules/store/manifest.h"
#include "daemon/modules/store/native_kernel.h"

namespace d4r {

// For one thread at a time.
class KernelStore {
 public:
  // As FindNativeKernelRequest in d4r.proto.
  struct Question {
    std::filesystem::path root;
    std::vector<std::string> targets;
    bool prefer_accuracy = false;
    std::string name;
    std::vector<uint64_t> ptx_hashes;
  };
  // Both are empty if no file has that name.
  struct Answer {
    std::shared_ptr<const NativeKernel> kernel;
    std::string declined;
  };

  explicit KernelStore(Metrics& metrics) : metrics_(metrics) {}

  // An error means that the question is malformed, or that its root is no folder.
  absl::StatusOr<Answer> Find(const Question& question);

 private:
  Answer Serve(const Question& question, const std::filesystem::path& file);
  Answer Decline(NativeOutcome outcome, const std::filesystem::path& path, absl::string_view cause);

  Metrics& metrics_;
  FileCache<Manifest> manifests_{size_t{16} << 20};
  FileCache<NativeKernel> kernels_{size_t{256} << 20};
};

}  // namespace d4r
