#include "daemon/server/describe.h"

#include "daemon/loop/log.h"

namespace d4r {
namespace {

constexpr size_t kMaxDeviceNameBytes = 127;

void Describe(Extent extent, v1::Size& size) {
  size.set_width(extent.width);
  size.set_height(extent.height);
}

void Describe(const Display& display, v1::Display& message) {
  message.set_plain(display.plain);
  message.set_split(display.split);
  message.set_label(display.label);
  message.set_has_own_sharpness(display.sharpness.has_value());
  message.set_sharpness(display.sharpness.value_or(0));
}

void Describe(const View& view, v1::ViewStatus& status) {
  const ViewStats& stats = view.stats();
  status.set_engine(std::string(view.engine().choice.info.name));
  Describe(view.desc().output, *status.mutable_output());
  Describe(view.desc().max_render, *status.mutable_max_render());
  status.set_device_bytes(view.engine().view->device_bytes());
  status.set_frames(stats.frames);
  status.set_failed_frames(stats.failed_frames);
  status.set_fallback_frames(stats.fallback_frames);
  status.set_repaired_frames(stats.repaired_frames);
  status.set_last_device_ms(stats.last_device_ms);
  status.set_last_error(std::string(stats.last_error.message()));
}

}  // namespace

void Describe(const VersionRange& range, v1::Version& version) {
  version.set_release(range.release);
  version.set_protocol(range.newest);
  version.set_oldest_protocol(range.oldest);
}

void Describe(const DeviceInfo& info, v1::Device& device) {
  device.set_backend(info.backend);
  device.set_name(Printable(info.name, kMaxDeviceNameBytes));
  device.set_target(info.target);
  device.set_pci_address(info.pci_address);
  device.set_is_gpu(info.is_gpu);
  device.set_driver_version(info.driver_version);
}

void Describe(const MetricSample& sample, v1::MetricSample& message) {
  message.set_name(sample.name);
  for (const auto& [name, value] : sample.labels) {
    v1::MetricLabel& label = *message.add_labels();
    label.set_name(name);
    label.set_value(value);
  }
  message.set_value(sample.value);
}

void Describe(const Session& session, v1::ClientStatus& status) {
  status.set_id(session.id());
  status.set_name(session.name());
  status.set_pid(session.pid());
  status.set_buffers(session.buffers().size());
  status.set_buffer_bytes(session.buffer_bytes());
  status.set_pci_address(session.gpu().pci_address);
  status.set_gpu_warning(session.gpu().warning);
  status.set_app_id(session.launch().app_id);
  Describe(session.display(), *status.mutable_display());
  for (const auto& [id, view] : session.views()) {
    v1::ViewStatus& view_status = *status.add_views();
    view_status.set_id(id);
    Describe(*view, view_status);
  }
}

void Describe(const LoadedEngine& loaded, v1::Engine& engine) {
  engine.set_name(std::string(loaded.info.name));
  engine.set_description(std::string(loaded.info.description));
  engine.set_precision(std::string(loaded.info.precision));
  engine.set_device_bytes(loaded.engine->device_bytes());
  engine.set_needs_guides(loaded.info.needs_guides);
}

void Describe(const Obstacle& obstacle, v1::Obstacle& message) {
  message.set_code(obstacle.code);
  message.set_message(obstacle.message);
  message.set_subject(obstacle.subject);
}

void Describe(const Weights& weights, v1::Weights& message) {
  message.set_engine(std::string(weights.file.engine()));
  message.set_sha256(weights.sha256);
  message.set_path(weights.path);
  message.set_own(weights.own);
}

void Describe(const WithheldEngine& withheld, v1::WithheldEngine& engine) {
  engine.set_name(withheld.name);
  engine.set_reason(withheld.reason);
  engine.set_no_kernels(withheld.no_kernels);
}

void Describe(const ViewEngine& engine, v1::AddViewReply& reply) {
  reply.set_engine(std::string(engine.choice.info.name));
  reply.set_device_bytes(engine.view->device_bytes());
  for (const std::string& name : engine.view->stage_names())
    reply.add_stage_names(Printable(name, kMaxNameBytes));
}

void Describe(const Module& in_service, v1::Module& message) {
  Describe(RemovedModule{in_service.info(), in_service.frames}, message);
}

void Describe(const RemovedModule& removed, v1::Module& message) {
  const ModuleInfo& info = removed.info;
  message.set_id(info.id);
  message.set_folder(info.folder);
  message.set_engine(info.engine);
  for (const std::string& kernel : info.kernels) message.add_kernels(kernel);
  message.set_exact(info.exact);
  message.set_frames(removed.frames);
  message.set_removal(removed.reason);
  message.set_report_path(info.report_path);
  message.set_weights(info.weights);
}

}  // namespace d4r
