// Bound state by Vulkan's rules, worked out from what reaches the null driver.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tests/client/vulkan/layer/game/probe.h"

namespace d4r::layer_test {

using BoundState = std::map<std::string, std::string>;

// Has the null driver note the arguments of state commands, as a driver of Vulkan 1.3 with extensions offers
// them. Templates must be those of the probe that `probe` will point to.
void NoteStateCommands(const std::unique_ptr<Probe>& probe);

// What is bound at the end of a command buffer with these notes.
BoundState StateAfter(const std::vector<std::string>& notes);

}  // namespace d4r::layer_test
