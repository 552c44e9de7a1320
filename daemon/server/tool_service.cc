#include "daemon/server/tool_service.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "daemon/server/describe.h"

namespace d4r {
namespace {

constexpr uint32_t kDefaultPatienceSeconds = 10;

void Describe(Extent size, v1::Size& described) {
  described.set_width(size.width);
  described.set_height(size.height);
}

// Games call it Quality, and few render more.
Extent TwoThirdsOf(Extent output) {
  const auto part = [](int side) { return side - side / 3; };
  return {part(output.width), part(output.height)};
}

}  // namespace

void ToolService::Capture(const v1::CaptureRequest& request, v1::CaptureReply& reply, Done done,
                          std::stop_token caller_left) {
  const auto clients = context_.sessions.Select(request.client());
  if (!clients.ok()) return done(clients.status());
  Capturer::Order order = {
      .folder = request.folder(),
      .frames = request.frames(),
      .launches = request.launches(),
      .filter = request.filter(),
      .patience = std::chrono::seconds(request.patience_seconds() != 0 ? request.patience_seconds()
                                                                       : kDefaultPatienceSeconds),
      .caller_left = std::move(caller_left)};
  std::vector<std::string> found;
  for (const auto& client : *clients) {
    for (const auto& [id, view] : client->views()) {
      if (request.view() != 0 && request.view() != id) continue;
      found.push_back(absl::StrCat("--client ", client->id(), " --view ", id));
      reply.set_client(client->id());
      reply.set_view(id);
      order.view = view;
      order.is_open = [weak = std::weak_ptr(client), id = id] {
        const std::shared_ptr<Session> owner = weak.lock();
        return owner && owner->views().contains(id);
      };
    }
  }
  if (found.empty())
    return done(absl::NotFoundError("there is no such view to capture; d4rctl status lists them"));
  if (found.size() > 1) {
    constexpr size_t kMaxNamed = 8;
    return done(absl::InvalidArgumentError(
        absl::StrCat("there are ", found.size(), " views; choose one, as with ",
                     absl::StrJoin(std::span(found).first(std::min(found.size(), kMaxNamed)), " or "))));
  }
  capturer_.Start(std::move(order),
                  [&reply, done = std::move(done)](const absl::StatusOr<Capturer::Result>& result) mutable {
                    if (result.ok()) {
                      reply.set_frames(result->frames);
                      reply.set_launches(result->launches);
                      reply.set_engine(result->engine);
                      reply.set_cut_short(result->cut_short);
                      if (result->weights) d4r::Describe(*result->weights, *reply.mutable_weights());
                      for (const std::string& id : result->modules) reply.add_modules(id);
                    }
                    done(result.status());
                  });
}

void ToolService::Warm(const v1::WarmRequest& request, size_t default_engine, v1::WarmReply& reply,
                       Done done) {
  const absl::StatusOr<size_t> index =
      request.engine().empty() ? default_engine : context_.catalog.Find(request.engine());
  if (!index.ok()) return done(index.status());
  ViewDesc desc = {.output = ExtentFromWire(request.output().width(), request.output().height())};
  desc.max_render = request.has_max_render()
                        ? ExtentFromWire(request.max_render().width(), request.max_render().height())
                        : TwoThirdsOf(desc.output);
  desc.alpha = request.alpha();
  reply.set_self_test(context_.catalog.self_test);
  // Not const: the worker must move its copy on, since only the loop may let go of it.
  std::shared_ptr<WarmViews::Litter> litter = context_.reaper.Adopt(std::make_unique<WarmViews::Litter>());
  context_.worker.Run(
      [&warm_views = context_.warm_views, &request, &reply, &litter = *litter,
       engine = context_.catalog.Choose(*index), desc] {
        if (request.clear()) warm_views.Clear(litter);
        absl::Status status = request.has_output() ? warm_views.Add(engine, desc, litter) : absl::OkStatus();
        for (const WarmViews::Summary& view : warm_views.List()) {
          v1::Plan& described = *reply.add_plans();
          described.set_engine(std::string(view.engine));
          Describe(view.desc.output, *described.mutable_output());
          Describe(view.desc.max_render, *described.mutable_max_render());
          described.set_alpha(view.desc.alpha);
          described.set_device_bytes(view.device_bytes);
          described.set_ready(view.ready);
          described.set_hits(view.hits);
        }
        return status;
      },
      [litter, done = std::move(done)](const absl::Status& status) mutable { done(status); });
}

}  // namespace d4r
