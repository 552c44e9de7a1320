// The verbs that ask the running daemon a question about itself: status and metrics.
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "client/ctl/cli/console.h"
#include "client/ctl/cli/json_output.h"
#include "client/ctl/daemon/control.h"
#include "client/ctl/daemon/makers.h"
#include "client/ctl/verbs/verbs.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"
#include "proto/d4r.pb.h"

namespace d4r::ctl {
namespace {

Json ToJson(const v1::ViewStatus& view) {
  return {{"id", view.id()},
          {"engine", view.engine()},
          {"render", {view.max_render().width(), view.max_render().height()}},
          {"output", {view.output().width(), view.output().height()}},
          {"device_bytes", view.device_bytes()},
          {"frames", view.frames()},
          {"failed_frames", view.failed_frames()},
          {"fallback_frames", view.fallback_frames()},
          {"repaired_frames", view.repaired_frames()},
          {"last_device_ms", Rounded(view.last_device_ms(), 4)},
          {"last_error", view.last_error()}};
}

Json ToJson(const v1::Display& display) {
  return {{"plain", display.plain()},
          {"split", display.split()},
          {"label", display.label()},
          {"sharpness", display.has_own_sharpness() ? Json(Rounded(display.sharpness(), 4)) : Json()}};
}

Json ToJson(const v1::ClientStatus& client) {
  Json views = Json::array();
  for (const v1::ViewStatus& view : client.views()) views.push_back(ToJson(view));
  return {{"id", client.id()},
          {"name", client.name()},
          {"pid", client.pid()},
          {"buffers", client.buffers()},
          {"buffer_bytes", client.buffer_bytes()},
          {"pci_address", client.pci_address()},
          {"gpu_warning", client.gpu_warning()},
          {"app_id", client.app_id()},
          {"display", ToJson(client.display())},
          {"views", views}};
}

Json ToJson(const v1::GetStatusReply& status, const std::string& socket_dir) {
  Json clients = Json::array();
  for (const v1::ClientStatus& client : status.clients()) clients.push_back(ToJson(client));
  Json withheld = Json::array();
  for (const v1::WithheldEngine& engine : status.withheld())
    withheld.push_back({{"name", engine.name()}, {"reason", engine.reason()}});
  Json modules = Json::array();
  for (const v1::Module& loaded : status.modules())
    modules.push_back({{"id", loaded.id()}, {"engine", loaded.engine()}, {"folder", loaded.folder()}});
  Json weights = Json::object();
  for (const v1::Weights& one : status.weights()) weights[one.engine()] = ctl::ToJson(WeightsName::Of(one));
  return {{"version", status.version().release()},
          {"protocol", status.version().protocol()},
          {"pid", status.pid()},
          {"uptime_seconds", Rounded(status.uptime_seconds(), 3)},
          {"socket_dir", socket_dir},
          {"backend", status.device().backend()},
          {"backend_reason", status.backend_reason()},
          {"device", status.device().name()},
          {"target", status.device().target()},
          {"pci_address", status.device().pci_address()},
          {"driver_version", status.device().driver_version()},
          {"self_test", status.self_test()},
          {"withheld", withheld},
          {"modules", modules},
          {"weights", weights},
          {"data_dir", status.data_dir()},
          {"default_engine", status.default_engine()},
          {"memory_in_use_bytes", status.memory_in_use_bytes()},
          {"metrics_address", status.metrics_address()},
          {"clients", clients}};
}

std::string ToText(const v1::ViewStatus& view) {
  std::string text = absl::StrFormat(
      "  view %d: engine %s, %dx%d -> %dx%d, %s\n"
      "    %d frames, the last in %.3f ms; %d failed, %d fell back, %d had bad values\n",
      view.id(), view.engine(), view.max_render().width(), view.max_render().height(), view.output().width(),
      view.output().height(), FormatBytes(view.device_bytes()), view.frames(), view.last_device_ms(),
      view.failed_frames(), view.fallback_frames(), view.repaired_frames());
  if (!view.last_error().empty()) absl::StrAppend(&text, "    last error: ", view.last_error(), "\n");
  return text;
}

// Empty unless the player has chosen something.
std::string ToText(const v1::Display& display) {
  std::string text;
  if (display.plain()) text += ", engine off";
  if (display.split()) text += ", split screen";
  if (display.label()) text += ", label";
  if (display.has_own_sharpness()) absl::StrAppend(&text, ", sharpness ", display.sharpness());
  return text;
}

std::string ToText(const v1::GetStatusReply& status, const std::string& socket_dir) {
  const v1::Device& device = status.device();
  std::string text = FormatTable({
      {"Daemon", absl::StrFormat("d4rd %s, process %d, up %.0f s", status.version().release(), status.pid(),
                                 status.uptime_seconds())},
      {"Sockets", socket_dir},
      {"Back end", absl::StrCat(device.backend(), " (", status.backend_reason(), ")")},
      {"Device", absl::StrCat(device.name(), " (", device.target(), ") ", device.pci_address(), " ",
                              device.driver_version())},
      {"Self-test", status.self_test()},
      {"Engine", absl::StrCat(status.default_engine(), ", for views that name none")},
      {"Memory", absl::StrCat(FormatBytes(status.memory_in_use_bytes()),
                              device.backend() == "cuda" ? ", by every process" : "")},
      {"Metrics", status.metrics_address().empty()
                      ? "not served over HTTP"
                      : absl::StrCat("http://", status.metrics_address(), "/metrics")},
      {"Clients", absl::StrCat(status.clients_size())},
  });
  std::vector<std::vector<std::string>> weights;
  for (const v1::Weights& one : status.weights()) {
    weights.push_back({absl::StrCat("Weights of ", one.engine()),
                       WeightsName::Of(one).ToString() + (one.own() ? ", your own" : "")});
  }
  if (!weights.empty()) absl::StrAppend(&text, "\n", FormatTable(weights));
  for (const v1::WithheldEngine& engine : status.withheld()) {
    absl::StrAppend(&text, "\nengine ", engine.name(), " is withheld: ", engine.reason(), "\n");
  }
  for (const v1::Module& loaded : status.modules()) {
    if (!loaded.weights().empty()) continue;
    absl::StrAppend(&text, "\nengine ", loaded.engine(), " runs module ", loaded.id(), " from ",
                    loaded.folder(), "\n");
  }
  for (const v1::ClientStatus& client : status.clients()) {
    absl::StrAppendFormat(&text, "\nclient %d: %s, process %d, sharing %s%s%s\n", client.id(), client.name(),
                          client.pid(), FormatBytes(client.buffer_bytes()),
                          client.app_id().empty() ? "" : ", AppID " + client.app_id(),
                          ToText(client.display()));
    if (!client.gpu_warning().empty()) absl::StrAppend(&text, "  warning: ", client.gpu_warning(), "\n");
    for (const v1::ViewStatus& view : client.views()) text += ToText(view);
  }
  return text;
}

absl::Status RunStatus(const Arguments& arguments) {
  D4R_TRY_ASSIGN(const std::string socket_dir, DefaultSocketDir());
  v1::GetStatusReply status;
  D4R_TRY(GetStatus(socket_dir, status));
  if (arguments.Has("json")) {
    PrintJson(ToJson(status, socket_dir));
  } else {
    Print(ToText(status, socket_dir));
  }
  return absl::OkStatus();
}

absl::Status RunMetrics(const Arguments& arguments) {
  D4R_TRY_ASSIGN(const std::string socket_dir, DefaultSocketDir());
  v1::GetMetricsReply reply;
  if (!arguments.Has("json")) {
    D4R_TRY(GetMetricsText(socket_dir, reply));
    Print(reply.text());
    return absl::OkStatus();
  }
  D4R_TRY(GetMetricSamples(socket_dir, reply));
  Json metrics = Json::array();
  for (const v1::MetricSample& sample : reply.samples()) {
    Json labels = Json::object();
    for (const v1::MetricLabel& label : sample.labels()) labels[label.name()] = label.value();
    metrics.push_back({{"name", sample.name()}, {"labels", labels}, {"value", sample.value()}});
  }
  PrintJson({{"metrics", metrics}});
  return absl::OkStatus();
}

constexpr Paragraph kStatusDetails[] = {
    {"It fails if no daemon runs, or none answers in 10 s."},
    {"The JSON has version, protocol, pid, uptime_seconds, socket_dir, backend, backend_reason, device, "
     "target, pci_address, driver_version, self_test, data_dir, default_engine, memory_in_use_bytes, "
     "metrics_address, and:"},
    {"withheld", "engines that failed the self-test or that this back end lacks, each with name and reason"},
    {"modules", "those in service, each with id, engine and folder"},
    {"weights", "those in service, by engine, each with sha256 and path"},
    {"clients",
     "each with id, pci_address, gpu_warning, app_id, display (plain, split, label, and sharpness or null) "
     "and views, which have their engine and frame counts"}};

constexpr Paragraph kMetricsDetails[] = {
    {"The daemon need not have been started with --metrics. The JSON has metrics, each with name, labels and "
     "value."}};

}  // namespace

Verb StatusVerb() {
  return {"status", nullptr,   "Shows the running daemon's back end, clients and views.",
          {},       RunStatus, kStatusDetails};
}

Verb MetricsVerb() {
  return {"metrics", nullptr,    "Prints the running daemon's metrics in Prometheus's text format.",
          {},        RunMetrics, kMetricsDetails};
}

}  // namespace d4r::ctl
