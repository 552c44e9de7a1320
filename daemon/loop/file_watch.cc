#include "daemon/loop/file_watch.h"

#include <sys/inotify.h>

#include <cerrno>
#include <utility>

#include "proto/base/status.h"

namespace d4r {
namespace {

// For an editor that moves a file away, or empties it, before it writes the new one; and for `rm -r`, which
// would fail on a folder that has filled again.
constexpr std::chrono::milliseconds kSettleTime(200);

}  // namespace

absl::StatusOr<std::unique_ptr<FileWatch>> FileWatch::Create(Loop& loop, Task look) {
  std::unique_ptr<FileWatch> watch(new FileWatch);
  FileWatch* self = watch.get();
  self->events_ = UniqueFd(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  if (!self->events_.valid()) return absl::ErrnoToStatus(errno, "cannot use inotify");
  self->readable_ = Handle::OnReadable(loop, self->events_.get(), [self] {
    char ignored[4096];
    while (read(self->events_.get(), ignored, sizeof ignored) > 0) {
    }
    self->LookSoon();
  });
  Task on_settled = [self, look = std::move(look)]() mutable {
    self->look_is_due_ = false;
    look();
  };
  D4R_TRY_ASSIGN(self->settled_, Timer::Create(loop, std::move(on_settled)));
  self->settled_->Start({});
  return watch;
}

int FileWatch::Add(const std::filesystem::path& path, uint32_t events) const {
  return inotify_add_watch(events_.get(), path.c_str(), events);
}

void FileWatch::Remove(int watch) const { inotify_rm_watch(events_.get(), watch); }

void FileWatch::LookSoon() {
  // Not put off by each event, or a busy folder would put it off for ever.
  if (!std::exchange(look_is_due_, true)) settled_->Start(kSettleTime);
}

}  // namespace d4r
