// The daemon's state as messages of proto/d4r.proto.
#pragma once

#include "daemon/metrics/samples.h"
#include "daemon/server/catalog.h"
#include "daemon/server/session.h"
#include "daemon/server/versions.h"
#include "proto/d4r.pb.h"

namespace d4r {

// libd4r reads replies into arrays of fixed sizes, which include the final zero: see proto/d4r.options.
inline constexpr size_t kMaxNameBytes = 31;

void Describe(const VersionRange& range, v1::Version& version);
void Describe(const DeviceInfo& info, v1::Device& device);
void Describe(const Obstacle& obstacle, v1::Obstacle& message);
void Describe(const MetricSample& sample, v1::MetricSample& message);
void Describe(const Session& session, v1::ClientStatus& status);
void Describe(const LoadedEngine& loaded, v1::Engine& engine);
void Describe(const Weights& weights, v1::Weights& message);
void Describe(const WithheldEngine& withheld, v1::WithheldEngine& engine);
void Describe(const ViewEngine& engine, v1::AddViewReply& reply);
void Describe(const Module& in_service, v1::Module& message);
void Describe(const RemovedModule& removed, v1::Module& message);

}  // namespace d4r
