#pragma once

#include "proto/command_line/shared_options.h"

namespace d4r::ctl {

Verb UpscaleVerb();
Verb BenchVerb();
Verb ManifestVerb();
Verb SelfTestVerb();
Verb CaptureVerb();
Verb ReplayVerb();
Verb RelationsVerb();
Verb WarmVerb();
Verb ProfileVerb();
Verb RunVerb();
Verb SettingsVerb();
Verb StatusVerb();
Verb TopVerb();
Verb DoctorVerb();
Verb ReportVerb();
Verb EngineListVerb();
Verb EngineUseVerb();
Verb SplitVerb();
Verb LabelVerb();
Verb ModuleNewVerb();
Verb ModuleCheckVerb();
Verb ModuleLoadVerb();
Verb ModuleListVerb();
Verb ModuleRollBackVerb();
Verb MetricsVerb();

}  // namespace d4r::ctl
