// What d4rctl doctor finds, and the remedy for each obstacle that the daemon has met.
#pragma once

#include <string>
#include <vector>

namespace d4r::v1 {
class GetStatusReply;
}

namespace d4r::ctl {

enum class Level {
  kOk,
  kWarning,  // games get neural frames, but something could be better
  kFault,    // they do not, or not from a GPU, or not as the user has set
};

struct Finding {
  Level level;
  std::string code;  // released: scripts match it
  std::string summary;
  std::string remedy;  // empty only for kOk
};

// One finding for each obstacle that matters on this machine. A daemon that serves no GPU always gets one.
std::vector<Finding> DiagnoseGpus(const v1::GetStatusReply& status);

}  // namespace d4r::ctl
