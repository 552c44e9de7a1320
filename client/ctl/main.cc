// d4rctl: upscales clips, times the daemon and asks it what it is doing.
#include <string>

#include "client/ctl/cli/console.h"
#include "client/ctl/cli/interrupt.h"
#include "client/ctl/cli/json_output.h"
#include "client/ctl/verbs/verbs.h"
#include "d4r.h"

namespace d4r::ctl {
namespace {

constexpr Paragraph kDetails[] = {
    {"d4rctl VERB --help tells more of each. A failure prints its cause on the standard error, and with "
     "--json also as {\"error\": \"...\"}. The exit status is 1, or 2 for a command line that cannot be "
     "parsed. An option or variable that cannot take effect is refused."},
    {"A file is written whole or not at all, through links, and keeps its mode. None is written over an "
     "input, or over anything but a regular file that you may write."},
    {"The daemon's sockets are in $D4R_SOCKET_DIR, else $XDG_RUNTIME_DIR/d4r, else /tmp/d4r-UID. upscale, "
     "bench, warm, module new and module check start a private daemon if none runs, or if the running one is "
     "not what --backend or a variable of d4rd's asks for. It ends with d4rctl."},
    {"One engine, one file of weights and one set of modules make all frames of upscale and bench. engine "
     "use, split, label and d4r.ini leave them alone, a game's variables such as D4R_ENGINE are refused, and "
     "a load or rollback that reaches their frames ends them with an error."}};

void Report(const std::string& message, bool json) {
  Note(message);
  if (json) PrintJsonError(message);
}

Program Declaration() {
  return {
      .name = "d4rctl",
      .summary = "Runs games and clips through the d4r upscaler, and controls its daemon.",
      .verbs = {UpscaleVerb(),   BenchVerb(),       SelfTestVerb(),   RunVerb(),        SettingsVerb(),
                StatusVerb(),    TopVerb(),         DoctorVerb(),     ReportVerb(),     EngineListVerb(),
                EngineUseVerb(), SplitVerb(),       LabelVerb(),      MetricsVerb(),    WarmVerb(),
                ModuleNewVerb(), ModuleCheckVerb(), ModuleLoadVerb(), ModuleListVerb(), ModuleRollBackVerb(),
                CaptureVerb(),   ReplayVerb(),      RelationsVerb(),  ProfileVerb(),    ManifestVerb()},
      .common = {kJsonOption},
      .details = kDetails,
      .release = d4r_version(),
      .usage_status = 2,
      .report = Report};
}

}  // namespace
}  // namespace d4r::ctl

int main(int argc, char** argv) {
  const int status = d4r::RunCommandLine(d4r::ctl::Declaration(), argc, argv);
  d4r::ctl::EndIfInterrupted();
  return status;
}
