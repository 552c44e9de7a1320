// Fails each allocation that libd4r and nghttp2 make in the life of a client. It replaces malloc, so it is a
// program of its own.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "tests/support/daemon_client.h"

// The allocator runs before a sanitizer is ready.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define REAL(name) __interceptor_##name
#define UNINSTRUMENTED __attribute__((disable_sanitizer_instrumentation, no_sanitize("undefined")))
#else
#define REAL(name) __libc_##name
#define UNINSTRUMENTED
#endif

namespace {

// They count only inside the library's calls, which start no thread.
thread_local bool in_library = false;
int countdown = 0;
int blocks = 0;

UNINSTRUMENTED bool Refuses() {
  if (!in_library || --countdown != 0) return false;
  errno = ENOMEM;
  return true;
}

UNINSTRUMENTED void* Counted(void* block) {
  if (in_library && block != nullptr) ++blocks;
  return block;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

void* REAL(malloc)(size_t);
void* REAL(calloc)(size_t, size_t);
void* REAL(realloc)(void*, size_t);
void REAL(free)(void*);

UNINSTRUMENTED void* malloc(size_t bytes) noexcept {
  return Refuses() ? nullptr : Counted(REAL(malloc)(bytes));
}

UNINSTRUMENTED void* calloc(size_t count, size_t bytes) noexcept {
  return Refuses() ? nullptr : Counted(REAL(calloc)(count, bytes));
}

UNINSTRUMENTED void* realloc(void* block, size_t bytes) noexcept {
  if (block == nullptr) return malloc(bytes);
  return Refuses() ? nullptr : REAL(realloc)(block, bytes);
}

UNINSTRUMENTED void free(void* block) noexcept {
  if (in_library && block != nullptr) --blocks;
  REAL(free)(block);
}

UNINSTRUMENTED int memfd_create(const char* name, unsigned flags) noexcept {
  return Refuses() ? -1 : static_cast<int>(syscall(SYS_memfd_create, name, flags));
}

UNINSTRUMENTED void* mmap(void* address, size_t bytes, int access, int flags, int fd, off_t offset) noexcept {
  return Refuses() ? MAP_FAILED : mmap64(address, bytes, access, flags, fd, offset);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

namespace d4r {
namespace {

using ::testing::HasSubstr;

template <typename Call>
d4r_status InLibrary(Call call) {
  in_library = true;
  const d4r_status status = call();
  in_library = false;
  return status;
}

class Game {
 public:
  explicit Game(const DaemonProcess& daemon) {
    const d4r_client_desc desc = {.size = sizeof desc,
                                  .frame_timeout_ms = 30000,
                                  .socket_dir = daemon.socket_dir().c_str(),
                                  .control_timeout_ms = 30000};
    const auto create = [&] { return d4r_client_create(&desc, &client_); };
    if (const d4r_status status = InLibrary(create); status != D4R_OK) {
      EXPECT_EQ(status, D4R_ERROR_LIMIT);
      EXPECT_EQ(InLibrary(create), D4R_OK);
    }
  }

  ~Game() {
    InLibrary([this] { return d4r_client_destroy(client_), D4R_OK; });
  }

  void Play() {
    d4r_buffer buffer = 0;
    void* memory = nullptr;
    Step([&] { return d4r_buffer_create(client_, sizeof(SceneImages), &buffer, &memory); });
    d4r_buffer imported = 0;
    const d4r_import_desc import = {sizeof import, D4R_MEMORY_HOST, 4096, MakeMemfd(4096)};
    Step([&] { return d4r_buffer_import(client_, &import, &imported); });
    close(import.fd);
    d4r_view view = 0;
    const d4r_view_desc desc = SceneImages::ViewDesc();
    Step([&] { return d4r_view_create(client_, &desc, &view); });

    ASSERT_NE(memory, nullptr);
    auto& images = *static_cast<SceneImages*>(memory);
    images.Draw(0);
    const d4r_frame frame = SceneImages::FrameIn(buffer);
    uint32_t number = 0;
    Step([&] { return d4r_frame_submit(client_, view, &frame, &number); });
    Step([&] { return d4r_frame_wait(client_, view, number, nullptr); });
    EXPECT_TRUE(images.ShowsInputs());
  }

 private:
  // Either the call fails, or it drops the connection and goes on as if there were no daemon. The error names
  // the cause, and another try succeeds.
  template <typename Call>
  void Step(Call call) {
    if (const d4r_status status = InLibrary(call); status != D4R_OK) {
      EXPECT_EQ(status, D4R_ERROR_LIMIT);
      EXPECT_THAT(d4r_client_error(client_), HasSubstr("Cannot allocate memory"));
      EXPECT_EQ(InLibrary(call), D4R_OK) << d4r_client_error(client_);
    }
    d4r_daemon_info info = {sizeof info};
    if (InLibrary([&] { return d4r_client_daemon_info(client_, &info); }) == D4R_OK) return;
    EXPECT_THAT(d4r_client_error(client_), HasSubstr("out of memory"));
    EXPECT_EQ(InLibrary([this] { return d4r_client_connect(client_); }), D4R_OK) << d4r_client_error(client_);
  }

  d4r_client* client_ = nullptr;
};

TEST(LibraryAllocationTest, EachMayFail) {
  DaemonProcess daemon;
  daemon.Start();
  const TestClient other(daemon);
  Scene bystander(other);
  const auto holdings = [] {
    return std::tuple(blocks, CountDescriptors(getpid()), CountSharedMappings(getpid()));
  };
  const auto before = holdings();
  const size_t daemons_mappings = CountSharedMappings(daemon.pid());
  int n = 0;
  while (countdown <= 0 && !HasFailure()) {
    SCOPED_TRACE("allocation " + std::to_string(++n));
    countdown = n;
    Game(daemon).Play();
    EXPECT_EQ(holdings(), before);
    EXPECT_TRUE(Eventually([&] { return CountSharedMappings(daemon.pid()) == daemons_mappings; }));
    EXPECT_EQ(bystander.Run(), D4R_OK);
    EXPECT_EQ(bystander.images->frames_in_history(), n);
  }
  EXPECT_GT(n, 50);  // most are nghttp2's
}

}  // namespace
}  // namespace d4r
