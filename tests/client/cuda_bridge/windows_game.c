// A Windows program on nvcuda.dll and a stand-in driver. It has no C library, and its exit code is the number
// of the first check that fails. Its folder holds module.ptx. With `upscale`, it also expects a scaled frame.
#include <windows.h>

#include "client/cuda_bridge/api.h"
#include "d4r_cuda.h"

#define CHECK(condition) \
  if (!(condition)) ExitProcess(__COUNTER__ + 100)
#define CALL(name) ((any_call*)(void*)GetProcAddress(cuda, #name))

typedef int any_call();

static HMODULE cuda;

static size_t shared_bytes_for(int threads) { return 3 * (size_t)threads; }

static void launch_kernels(void) {
  d4r_cu_handle module = NULL;
  d4r_cu_handle function = NULL;
  CHECK(CALL(cuModuleLoad)(&module, "C:\\absent.ptx") == D4R_CU_FILE_NOT_FOUND);
  CHECK(CALL(cuModuleLoad)(&module, ".\\MODULE.ptx") == 0);
  CHECK(CALL(cuModuleGetFunction)(&function, module, "k") == 0);

  any_call* get_address = NULL;
  any_call* launch = NULL;
  CHECK(CALL(cuGetProcAddress)("cuGetProcAddress", &get_address, 12000, 0ULL) == 0);
  CHECK(get_address("cuTexRefSetMipmapLevelClamp", &launch, 12000, 0ULL, NULL) == D4R_CU_NOT_FOUND &&
        !launch);
  CHECK(get_address("cuLaunchKernel", &launch, 12000, 0ULL, NULL) == 0);
  static uint64_t words[] = {1, 2, 1ULL << 40};
  static void* parameters[] = {&words[0], &words[1], &words[2]};
  CHECK(CALL(cuLaunchKernel)(function, 5, 6, 7, 8, 4, 1, 64, NULL, parameters, NULL) == 0);
  CHECK(launch(function, 1, 2, 3, 4, 5, 6, 7, NULL, parameters, NULL) == 0);

  int blocks = 0;
  int threads = 0;
  CHECK(CALL(cuOccupancyMaxPotentialBlockSize)(&blocks, &threads, function, shared_bytes_for, 0ULL, 0) == 0);
  CHECK(blocks == 1 && threads == 96);
}

static DWORD calls;

// Each needs a thread that Wine knows.
static void append_digit(void* digit) {
  Sleep(1);
  calls = 10 * calls + (DWORD)(size_t)digit;
}

static void note_stream(d4r_cu_handle stream, int status, d4r_cu_handle* expected) {
  CHECK(stream == *expected && status == 0);
  append_digit((void*)2);
}

static void never_return(HANDLE entered) {
  SetEvent(entered);
  Sleep(INFINITE);
}

static d4r_cu_handle call_back_in_stream_order(void) {
  d4r_cu_handle stream = NULL;
  any_call* per_thread = NULL;
  CHECK(CALL(cuStreamCreate)(&stream, 1) == 0);
  CHECK(CALL(cuGetProcAddress)("cuLaunchHostFunc", &per_thread, 12000, 2ULL) == 0);
  CHECK(per_thread == CALL(cuLaunchHostFunc_ptsz) && CALL(cuLaunchHostFunc)(stream, append_digit, 1ULL) == 0);
  CHECK(CALL(cuStreamAddCallback)(stream, note_stream, &stream, 0) == 0);
  CHECK(CALL(cuStreamAddCallback)(stream, note_stream, &stream, 1) == D4R_CU_INVALID_VALUE);
  CHECK(per_thread(stream, append_digit, 3ULL) == 0);
  CHECK(CALL(cuStreamSynchronize)(stream) == 0 && calls == 123);
  return stream;
}

static any_call* const* table_of(const char* id) {
  any_call* const* table = NULL;
  const int result = CALL(cuGetExportTable)(&table, id);
  CHECK((result == 0) == (table != NULL));
  return table;
}

static void destroy_value(d4r_cu_handle context, const char* key, DWORD* value) {
  d4r_cu_handle current = NULL;
  CHECK(CALL(cuCtxGetCurrent)(&current) == 0 && current == context && *key == 'k');
  *value = GetCurrentThreadId();
}

static void note_thread(DWORD reason, DWORD* id) { *id = reason + GetCurrentThreadId(); }
static DWORD do_nothing(void* unused) { return unused != NULL; }

static DWORD run_thread(void) {
  DWORD id = 0;
  WaitForSingleObject(CreateThread(NULL, 0, do_nothing, NULL, 0, &id), INFINITE);
  return id;
}

static void use_private_tables(void) {
  CHECK(!table_of("no table's name."));
  CHECK(
      !table_of("\x42\xd8\x5a\x81\x23\xf6\xcb\x47\x82\x98\xf6\xe7\x8a\x3a\xec\xdc"));  // the driver lacks it

  const char* id = "\x6b\xd5\xfb\x6c\x5b\xf4\xe7\x4a\x89\x87\xd9\x39\x12\xfd\x9d\xf9";
  any_call* const* runtime = table_of(id);
  d4r_cu_handle handle = NULL;
  CHECK(runtime && runtime == table_of(id) && (size_t)runtime[0] == 80 && !runtime[1]);
  CHECK(runtime[2](&handle, 0) == 0 && handle == (d4r_cu_handle)1);
  CHECK(runtime[6](&handle, "", NULL, NULL, 0) == 0 && runtime[6](&handle, "", NULL, NULL, 1) != 0);

  any_call* const* storage = table_of("\xc6\x93\x33\x6e\x11\x21\xdf\x11\xa8\xc3\x68\xf3\x55\xd8\x95\x93");
  const char* key = "key";
  DWORD thread = 0;
  DWORD* found = NULL;
  CHECK(CALL(cuCtxCreate_v2)(&handle, 0, 0) == 0 && storage[0](handle, key, &thread, destroy_value) == 0);
  CHECK(storage[2](&found, handle, key) == 0 && found == &thread);
  CHECK(CALL(cuCtxDestroy_v2)(handle) == 0 && thread == GetCurrentThreadId());

  any_call* const* listeners = table_of("\x19\x5b\xcb\xf4\xd6\x7d\x02\x4a\xac\xc5\x1d\x29\xce\xa6\x31\xae");
  CHECK(listeners[1](&handle, note_thread, &thread) == 0);
  const DWORD ended = run_thread();
  CHECK(thread == ended && listeners[2](handle, &found) == 0 && listeners[2](handle, NULL) != 0);
  thread = 0;
  CHECK(run_thread() != 0 && thread == 0);
}

static void upscale_one_pixel(void) {
  static const d4r_view_desc desc = {sizeof desc, 0, NULL, 2, 2, 1, 1};
  static d4r_cuda_frame frame = {.size = sizeof frame, .render_width = 1, .render_height = 1};
  static const uint32_t color = 0xff804020;
  static uint32_t output[4];
  d4r_cuda_view view = 0;
  d4r_cu_address memory = 0;
  CHECK(CALL(cuMemAlloc)(&memory, 64ULL) == 0 && CALL(cuMemcpyHtoD)(memory, &color, sizeof color) == 0);
  frame.color = (d4r_cuda_image){D4R_CUDA_POINTER, D4R_FORMAT_RGBA8, memory, 4};
  frame.depth = (d4r_cuda_image){D4R_CUDA_POINTER, D4R_FORMAT_R32F, memory, 4};
  frame.motion = (d4r_cuda_image){D4R_CUDA_POINTER, D4R_FORMAT_RG16F, memory, 4};
  frame.output = (d4r_cuda_image){D4R_CUDA_POINTER, D4R_FORMAT_RGBA8, memory + 16, 8};
  CHECK(CALL(d4r_cuda_create)(NULL, &desc, &view) == D4R_OK);
  CHECK(CALL(d4r_cuda_evaluate)(view, &frame, NULL) == D4R_OK);
  CHECK(CALL(cuMemcpyDtoH)(output, memory + 16, sizeof output) == 0 && output[0] == color &&
        output[3] == color);
  CHECK(CALL(d4r_cuda_destroy)(view) == D4R_OK);
}

void start(void) {
  d4r_cu_handle context = NULL;
  cuda = LoadLibraryA("nvcuda.dll");
  CHECK(cuda);
  CHECK(CALL(cuInit)(0) == 0 && CALL(cuInit)(1) == D4R_CU_INVALID_VALUE);
  CHECK(CALL(cuCtxCreate_v2)(&context, 0, 0) == 0);
  uint64_t luid = 1;
  unsigned node_mask = 1;
  CHECK(CALL(cuDeviceGetLuid)(&luid, &node_mask, 0) == 0 && luid == 0 && node_mask == 0);
  use_private_tables();
  launch_kernels();
  d4r_cu_handle stream = call_back_in_stream_order();
  const char* command = GetCommandLineA();
  if (lstrcmpA(command + lstrlenA(command) - lstrlenA("upscale"), "upscale") == 0) upscale_one_pixel();
  // A callback that is under way must not hold up the exit.
  HANDLE entered = CreateEventA(NULL, FALSE, FALSE, NULL);
  CHECK(CALL(cuLaunchHostFunc)(stream, never_return, entered) == 0);
  WaitForSingleObject(entered, INFINITE);
  ExitProcess(0);
}
