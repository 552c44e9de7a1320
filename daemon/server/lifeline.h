// The page that tells clients of the daemon's death; proto/packet.h specifies it.
#pragma once

#include <pthread.h>

#include "daemon/loop/unique_fd.h"

namespace d4r {

// Make and destroy it on a thread that lasts as long as the daemon serves.
class Lifeline {
 public:
  Lifeline();
  Lifeline(const Lifeline&) = delete;
  Lifeline& operator=(const Lifeline&) = delete;
  ~Lifeline();

  // -1 where the system cannot make one. Clients then go by the socket alone.
  int descriptor() const { return held_ != nullptr ? page_.get() : -1; }

 private:
  UniqueFd page_;
  pthread_mutex_t* held_ = nullptr;
};

}  // namespace d4r
