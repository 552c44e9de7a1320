#include "daemon/server/lifeline.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>

#include <cstddef>

#include "proto/packet.h"

namespace d4r {
namespace {

constexpr size_t kBytes = sizeof(pthread_mutex_t);

static_assert(offsetof(pthread_mutex_t, __data.__lock) == 0 && D4R_LIFELINE_CUT == FUTEX_OWNER_DIED);

bool HoldRobustly(pthread_mutex_t* mutex) {
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
  pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
  return pthread_mutex_init(mutex, &kind) == 0 && pthread_mutex_lock(mutex) == 0;
}

}  // namespace

Lifeline::Lifeline() : page_(memfd_create("d4rd-lifeline", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
  if (ftruncate(page_.get(), kBytes) < 0) return;
  auto* mutex = static_cast<pthread_mutex_t*>(
      mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_SHARED, page_.get(), 0));
  if (mutex == MAP_FAILED) return;
  // The mutex holds pointers that this process follows, so no client may write it.
  if (fcntl(page_.get(), F_ADD_SEALS, F_SEAL_FUTURE_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0 &&
      HoldRobustly(mutex)) {
    held_ = mutex;
  } else {
    munmap(mutex, kBytes);
  }
}

Lifeline::~Lifeline() {
  if (held_ == nullptr) return;
  pthread_mutex_unlock(held_);
  pthread_mutex_destroy(held_);
  munmap(held_, kBytes);
}

}  // namespace d4r
