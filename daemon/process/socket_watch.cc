#include "daemon/process/socket_watch.h"

#include <sys/inotify.h>

#include <cerrno>

#include "proto/base/status.h"

namespace d4r {
namespace {

// For `rm -r` to end, which would fail on a folder that has filled again.
constexpr std::chrono::milliseconds kSettleTime(200);

}  // namespace

absl::StatusOr<std::unique_ptr<SocketWatch>> SocketWatch::Create(Loop& loop, const SocketDir& sockets,
                                                                 std::function<void()> on_loss) {
  std::unique_ptr<SocketWatch> watch(new SocketWatch(sockets, std::move(on_loss)));
  watch->events_ = UniqueFd(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  if (!watch->events_.valid()) return absl::ErrnoToStatus(errno, "cannot use inotify");
  watch->readable_ =
      Handle::OnReadable(loop, watch->events_.get(), [self = watch.get()] { self->OnEvents(); });
  D4R_TRY_ASSIGN(watch->settled_, Timer::Create(loop, [self = watch.get()] { self->Look(); }));
  watch->settled_->Start({});
  return watch;
}

void SocketWatch::OnEvents() {
  char ignored[4096];
  while (read(events_.get(), ignored, sizeof ignored) > 0) {
  }
  settled_->Start(kSettleTime);
}

void SocketWatch::Look() {
  // First, so that nothing is missed.
  inotify_add_watch(events_.get(), sockets_.path().c_str(), IN_DELETE | IN_MOVED_FROM | IN_MOVE_SELF);
  if (sockets_.IsIntact()) return;
  on_loss_();
  settled_->Start(kSettleTime);  // to watch the new folder
}

}  // namespace d4r
