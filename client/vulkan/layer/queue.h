// A cut makes its queue wait for the GPU and the daemon. So that the game's thread need not, a thread of the
// layer takes over that queue's work, in order, until it has caught up. Work for other queues waits only if
// it must.
//
// Just before the first part is due, by the last frame's time, the thread polls for it, and a device's only
// view hands the daemon its frame in advance. It then polls for the picture, for up to 3 ms. A game sees
// this:
//
//   - Another queue's work waits only if it shares a semaphore, a fence or a swapchain with waiting work.
//   - Waiting for a fence, a semaphore, a present or an image counts the waiting work as submitted.
//   - If a present that had to wait finds its swapchain out of date, the next present says so.
//   - If the driver fails a submit that had to wait, the device is lost.
//   - A submit with a struct that the layer does not know cannot be copied, so the game's thread waits.
#pragma once

#include "client/vulkan/layer/device.h"
#include "client/vulkan/layer/keeper.h"

// How work uses an object, where the driver must see the uses in the game's order.
typedef enum d4r_use_kind {
  D4R_USES_BINARY_SEMAPHORE,
  D4R_USES_FENCE,
  D4R_USES_SWAPCHAIN,  // the value is the present's id, or 0
  D4R_AWAITS_PRESENT,  // comes after presents with ids up to its own
  D4R_SIGNALS_TIMELINE,
  D4R_AWAITS_TIMELINE,  // comes after signals of values up to its own
} d4r_use_kind;

typedef struct d4r_use {
  d4r_use_kind kind;
  uint64_t handle;
  uint64_t value;
} d4r_use;

typedef struct d4r_queue d4r_queue;

// One batch, present or label.
typedef struct d4r_work {
  // Passes it to the driver. `info` is the game's struct or a deep copy of it.
  VkResult (*run)(d4r_queue* queue, const struct d4r_work* work);
  const void* info;
  VkFence fence;
  uint32_t cut_count;

  // The queue's.
  struct d4r_work* next;
  uint64_t order;
  void* copy;
  VkResult* result;  // of a game's thread that waits for it
  uint32_t use_count;
  d4r_use uses[];
} d4r_work;

struct d4r_queue {
  d4r_device* device;
  VkQueue handle;
  d4r_queue* next;

  // batch.c's, for whoever runs the queue's work.
  struct d4r_spare_fence* fences;
  int64_t last_wait;  // for a first part

  // Under the device's queue_lock. Work stays here until it has run.
  d4r_work* first;
  d4r_work** end;
  pthread_cond_t has_work;
  pthread_t thread;
  bool has_thread;
  bool stopping;
};

// While this is false, all that the game has submitted has reached the driver.
static inline bool d4r_has_waiting_work(const d4r_device* device) {
  return atomic_load(&device->waiting_works) > 0;
}
static inline bool d4r_has_failed(const d4r_device* device) { return atomic_load(&device->failed); }

// With room for that many uses beside the fence's. Null for want of memory.
d4r_work* d4r_work_create(VkResult (*run)(d4r_queue*, const d4r_work*), const void* info, VkFence fence,
                          uint32_t uses);
void d4r_work_use(d4r_work* work, d4r_use_kind kind, const void* handle);
void d4r_work_use_semaphore(const d4r_device* device, d4r_work* work, VkSemaphore semaphore, uint64_t value,
                            bool signals);

// Runs the work now if it has no cut and nothing to wait for. Otherwise it copies `info` with `keep`, leaves
// the work to the queue's thread and returns VK_SUCCESS; what cannot be copied, it waits for. Takes the work,
// which may be null for want of memory.
VkResult d4r_queue_add(d4r_device* device, VkQueue handle, d4r_work* work,
                       const void* (*keep)(d4r_keeper*, const void*));

// These wait until work has reached the driver: all of one queue, or with null of every queue; or all that a
// use must come after. The latter returns false at the deadline, which is of d4r_now.
void d4r_await_queue(d4r_device* device, VkQueue handle);
bool d4r_await_use(d4r_device* device, d4r_use use, int64_t deadline);

// After a timeout as Vulkan gives them, and back. UINT64_MAX stays for ever.
int64_t d4r_deadline_after(uint64_t timeout);
uint64_t d4r_timeout_until(int64_t deadline);

// Lets all work run first.
void d4r_queues_destroy(d4r_device* device);
