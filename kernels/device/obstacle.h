// What keeps d4r from a GPU, or from the best use of one, in a form that programs can tell apart.
#pragma once

#include <string>

namespace d4r {

struct Obstacle {
  // As `d4rctl doctor --help` lists them; doctor has the remedy of each. Released: scripts match it.
  std::string code;
  std::string message;
  std::string subject;  // what the remedy needs beside the code: the group, for kfd_not_permitted
};

}  // namespace d4r
