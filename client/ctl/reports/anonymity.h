// Takes the user's name and home folder out of text that others will read.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace d4r::ctl {

class Anonymity {
 public:
  // Of this process's user, by the variables and by the system's list.
  Anonymity();

  // The home folder becomes ~, also in Windows' form, and the name USER. Letter case does not matter.
  std::string Hide(std::string text) const;

 private:
  std::vector<std::pair<std::string, const char*>> secrets_;  // in lower case, the longest first
};

}  // namespace d4r::ctl
