// Which package brings the HIP runtime to this distribution.
#pragma once

#include <string>

namespace d4r::ctl {

// A remedy for doctor.
std::string HowToInstallHip();

}  // namespace d4r::ctl
