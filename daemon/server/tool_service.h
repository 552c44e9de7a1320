// The control calls Capture and Warm.
#pragma once

#include "daemon/capture/capturer.h"
#include "daemon/server/catalog.h"
#include "daemon/server/session_table.h"
#include "daemon/view/warm_views.h"

namespace d4r {

namespace v1 {
class CaptureReply;
class CaptureRequest;
class WarmReply;
class WarmRequest;
}  // namespace v1

// For the loop's thread.
class ToolService {
 public:
  struct Context {
    const Catalog& catalog;
    SessionTable& sessions;
    Worker& worker;
    Reaper& reaper;
    WarmViews& warm_views;
  };
  // As Service's.
  using Done = absl::AnyInvocable<void(absl::Status)>;

  ToolService(Loop& loop, const Context& context)
      : context_(context),
        capturer_({loop, context.reaper, *context.catalog.device, context.catalog.data_dir}) {}

  WarmViews& warm_views() const { return context_.warm_views; }

  void Capture(const v1::CaptureRequest& request, v1::CaptureReply& reply, Done done,
               std::stop_token caller_left);
  void Warm(const v1::WarmRequest& request, size_t default_engine, v1::WarmReply& reply, Done done);

  // As Capturer's.
  void Finish() { capturer_.Finish(); }

 private:
  const Context context_;
  Capturer capturer_;
};

}  // namespace d4r
