#include <set>
#include <string>

#include "engines/engine.h"
#include "gtest/gtest.h"

namespace d4r::test {
namespace {

TEST(EveryEngine, HasTheSuitesOfFramesAndConventions) {
  const testing::UnitTest& all = *testing::UnitTest::GetInstance();
  std::set<std::string> suites;
  for (int i = 0; i < all.total_test_suite_count(); ++i) suites.insert(all.GetTestSuite(i)->name());
  for (const EngineInfo& engine : ListEngines()) {
    for (const char* suite : {"/Frames", "/Conventions", "/Options", "/Rules", "/Handover", "/WholeFrame"}) {
      EXPECT_TRUE(suites.contains(std::string(engine.name) + suite)) << engine.name << suite;
    }
  }
}

}  // namespace
}  // namespace d4r::test
