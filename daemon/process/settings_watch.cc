#include "daemon/process/settings_watch.h"

#include <sys/inotify.h>

#include <cerrno>
#include <utility>

#include "daemon/loop/log.h"
#include "daemon/process/live_settings.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t kFolderChanges = IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF | IN_DELETE_SELF;
constexpr uint32_t kFileChanges = IN_CLOSE_WRITE | IN_ATTRIB | IN_MOVE_SELF | IN_DELETE_SELF;

fs::path NearestFolder(const fs::path& file) {
  fs::path folder = file.parent_path();
  std::error_code ignored;
  while (folder.has_relative_path() && !fs::is_directory(folder, ignored)) folder = folder.parent_path();
  return folder;
}

}  // namespace

absl::StatusOr<std::unique_ptr<SettingsWatch>> SettingsWatch::Create(Loop& loop, Worker& worker,
                                                                     LiveSettings& settings,
                                                                     std::function<void()> on_change) {
  std::unique_ptr<SettingsWatch> watch(new SettingsWatch(worker, settings, std::move(on_change)));
  D4R_TRY_ASSIGN(watch->files_, FileWatch::Create(loop, [self = watch.get()] { self->Reload(); }));
  return watch;
}

void SettingsWatch::Reload() {
  worker_.Run(
      [this] {
        RenewWatches();  // first, so that no save is missed
        return Settings::Salvage(settings_.path());
      },
      [this](Settings read) {
        // With a reload due, the file may have been half written.
        if (!files_->look_is_due() && settings_.Update(std::move(read))) on_change_();
      });
}

void SettingsWatch::RenewWatches() {
  std::set<int> watches;
  const auto add = [&](const fs::path& path, uint32_t events) {
    const int watch = files_->Add(path, events);
    if (watch >= 0) {
      watches.insert(watch);
    } else if (errno == ENOSPC || errno == ENOMEM) {
      Log("warning: cannot watch ", path.string(), "; raise fs.inotify.max_user_watches");
    }
  };
  // The nearest folder that exists, until no nearer one has come meanwhile.
  for (fs::path watched, nearest; (nearest = NearestFolder(settings_.path())) != watched; watched = nearest) {
    add(nearest, kFolderChanges);
  }
  add(settings_.path(), kFileChanges);  // it may be behind a link
  for (const int old : std::exchange(watches_, watches)) {
    if (!watches.contains(old)) files_->Remove(old);
  }
}

}  // namespace d4r
