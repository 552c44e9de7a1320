// Finds the best device that passes the self-test, and loads on it the engines that do.
#pragma once

#include "daemon/selftest/self_tester.h"
#include "daemon/server/catalog.h"
#include "kernels/backends/open_device.h"

namespace d4r {

struct CatalogOptions {
  DeviceOptions device;
  SelfTester::Options self_test;
  bool tests_gpus = true;
};

// A GPU is passed over if no engine that does without guides passes on it. A back end that was asked for by
// name gives way to no other.
absl::StatusOr<Catalog> OpenCatalog(const CatalogOptions& options);

}  // namespace d4r
