// d4rctl engine list, and the verbs that steer running games: engine use, split and label.
#include <climits>
#include <string>
#include <vector>

#include "client/ctl/cli/console.h"
#include "client/ctl/cli/json_output.h"
#include "client/ctl/daemon/control.h"
#include "client/ctl/daemon/makers.h"
#include "client/ctl/verbs/verbs.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"
#include "proto/d4r.pb.h"
#include "proto/settings/keys.h"

namespace d4r::ctl {
namespace {

constexpr Option kClientOption = {
    "client", "ID", "only this client's views; d4rctl status gives the ID (default: every client's)"};

std::string Views(uint32_t count) { return absl::StrCat(count, count == 1 ? " view" : " views"); }

Json ToJson(const v1::ListEnginesReply& reply) {
  Json json = {{"engines", Json::array()}, {"withheld", Json::array()}};
  for (const v1::Engine& engine : reply.engines()) {
    json["engines"].push_back({{"name", engine.name()},
                               {"default", engine.is_default()},
                               {"precision", engine.precision()},
                               {"needs_guides", engine.needs_guides()},
                               {"device_bytes", engine.device_bytes()},
                               {"weights", ctl::ToJson(WeightsName::Of(engine.weights()))},
                               {"description", engine.description()}});
  }
  for (const v1::WithheldEngine& engine : reply.withheld()) {
    json["withheld"].push_back({{"name", engine.name()}, {"reason", engine.reason()}});
  }
  return json;
}

std::string ToText(const v1::ListEnginesReply& reply) {
  std::vector<std::vector<std::string>> rows = {{"Engine", "Precision", "Weights", "Size", "Description"}};
  for (const v1::Engine& engine : reply.engines()) {
    rows.push_back({engine.name() + (engine.is_default() ? " (default)" : ""), engine.precision(),
                    WeightsName::Of(engine.weights()).Id() + (engine.weights().own() ? " (your own)" : ""),
                    FormatBytes(engine.device_bytes()), engine.description()});
  }
  for (const v1::WithheldEngine& engine : reply.withheld()) {
    rows.push_back({engine.name() + " (withheld)", "", "", "", engine.reason()});
  }
  return FormatTable(rows);
}

Json ToJson(const v1::UseEngineReply& reply) {
  return {{"engine", reply.engine()},
          {"switched_views", reply.switched_views()},
          {"unchanged_views", reply.unchanged_views()},
          {"for_later_views", reply.for_later_views()}};
}

std::string ToText(const v1::UseEngineReply& reply) {
  const bool is_off = reply.engine() == "off";
  const bool is_auto = reply.engine() == "auto";
  std::string text = absl::StrCat("Switched ", Views(reply.switched_views()), " to ",
                                  is_off    ? "plain scaling"
                                  : is_auto ? "the game's choice"
                                            : "engine " + reply.engine());
  if (reply.unchanged_views() > 0) absl::StrAppend(&text, "; ", reply.unchanged_views(), " had it already");
  if (is_off || is_auto) return text + ". Later views get it too.\n";
  return absl::StrCat(text, reply.for_later_views()
                                ? ". Later views that name no engine get it too.\n"
                                : ". Later views do not get it, since it needs guides.\n");
}

absl::Status RunEngineList(const Arguments& arguments) {
  D4R_TRY_ASSIGN(const std::string socket_dir, DefaultSocketDir());
  v1::ListEnginesReply reply;
  D4R_TRY(ListEngines(socket_dir, reply));
  arguments.Has("json") ? PrintJson(ToJson(reply)) : Print(ToText(reply));
  return absl::OkStatus();
}

absl::StatusOr<int> ClientOf(const Arguments& arguments) {
  return arguments.Has("client") ? arguments.GetCount("client", INT_MAX) : 0;
}

absl::Status RunEngineUse(const Arguments& arguments) {
  D4R_TRY_ASSIGN(const int client, ClientOf(arguments));
  D4R_TRY_ASSIGN(const std::string socket_dir, DefaultSocketDir());
  v1::UseEngineReply reply;
  D4R_TRY(UseEngine(socket_dir, arguments.operands[0], client, reply));
  arguments.Has("json") ? PrintJson(ToJson(reply)) : Print(ToText(reply));
  return absl::OkStatus();
}

using DisplayRequest = v1::SetDisplayRequest;

absl::Status RunSwitch(const Arguments& arguments, const char* name,
                       void (DisplayRequest::*set)(DisplayRequest::Switch)) {
  const absl::StatusOr<std::string> value =
      CanonicalValue({.kind = SettingKey::Kind::kSwitch}, arguments.operands[0]);
  if (!value.ok()) return clip::Invalid(name, " ", value.status().message());
  DisplayRequest request;
  (request.*set)(value->empty()   ? DisplayRequest::AUTO
                 : *value == "on" ? DisplayRequest::ON
                                  : DisplayRequest::OFF);
  D4R_TRY_ASSIGN(const int client, ClientOf(arguments));
  request.set_client(client);
  D4R_TRY_ASSIGN(const std::string socket_dir, DefaultSocketDir());
  v1::SetDisplayReply reply;
  D4R_TRY(SetDisplay(socket_dir, request, reply));
  const std::string state = value->empty() ? "auto" : *value;
  if (arguments.Has("json")) {
    PrintJson({{name, state},
               {"changed_views", reply.changed_views()},
               {"unchanged_views", reply.unchanged_views()}});
  } else {
    Print(absl::StrCat("The ", name, " is ", state, ", for later views too. That changed ",
                       Views(reply.changed_views()), ".\n"));
  }
  return absl::OkStatus();
}

constexpr Paragraph kEngineListDetails[] = {
    {"The JSON has engines, each with name, default, precision, needs_guides, weights, their device_bytes, "
     "and description; and withheld, as in d4rctl status."}};

constexpr Paragraph kEngineUseDetails[] = {
    {"It returns once the views are switched, between two frames and with their history. If one cannot be, "
     "none is, and the error names the view and the cause: no memory, or an engine that needs guides which "
     "the view has not sent. Later views get the engine too, unless they name their own or it is RR."},
    {"off holds from the next frame, for later games too, until an engine or auto is named. auto withdraws "
     "what this verb has chosen: each view gets the engine of its launch option, else its Model in d4r.ini, "
     "else the game's own choice."},
    {"The JSON has engine, switched_views, unchanged_views (that had the engine already) and "
     "for_later_views."}};

constexpr Paragraph kSwitchDetails[] = {
    {"It holds from the next frame, and without --client for later games too. auto goes back to the launch "
     "option and d4r.ini."},
    {"The JSON has a field of the verb's name, changed_views and unchanged_views."}};

}  // namespace

Verb EngineListVerb() {
  return {"engine list", nullptr,           "Lists the running daemon's engines.", {},
          RunEngineList, kEngineListDetails};
}

Verb EngineUseVerb() {
  return {"engine use",
          "NAME",
          "Switches running views to another engine; off scales plainly, and auto is the game's choice.",
          {kClientOption},
          RunEngineUse,
          kEngineUseDetails};
}

Verb SplitVerb() {
  return {
      "split",
      "on|off|auto",
      "Shows d4r in the left half of a game's picture, and plain scaling in the right.",
      {kClientOption},
      [](const Arguments& arguments) { return RunSwitch(arguments, "split", &DisplayRequest::set_split); },
      kSwitchDetails};
}

Verb LabelVerb() {
  return {
      "label",
      "on|off|auto",
      "Shows the engine, the sizes and the milliseconds in a corner of a game's picture.",
      {kClientOption},
      [](const Arguments& arguments) { return RunSwitch(arguments, "label", &DisplayRequest::set_label); },
      kSwitchDetails};
}

}  // namespace d4r::ctl
