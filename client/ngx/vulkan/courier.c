#include "client/ngx/vulkan/courier.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "client/lib/clock.h"
#include "client/ngx/platform.h"

#define MICROSECOND (D4R_MILLISECOND / 1000)

// A GPU that writes a ticket wakes nobody, so the courier looks: the less often, the longer it has waited.
#define SPIN (300 * MICROSECOND)  // these two are for a GPU that stands still until the frame is done
#define URGENT_POLL (200 * MICROSECOND)
#define USUAL_POLL D4R_MILLISECOND
#define IDLE_POLL (20 * D4R_MILLISECOND)  // for recordings that will hardly be submitted any more
#define STALE D4R_SECOND

typedef struct {
  uint32_t number;  // 0: unused
  bool settled;     // delivered, or given up
  uint32_t resets;  // up to and with this one, so that a frame which is skipped passes its reset on
  ngx_job job;
} recording;

struct ngx_courier {
  ngx_exchange* exchange;
  ngx_mailbox* mailbox;
  ngx_wait* wait;
  ngx_thread* thread;
  uint32_t ticket;  // in hand
  uint32_t delivered_resets;

  pthread_mutex_t lock;  // for what follows, and the verdict
  pthread_cond_t changed;
  bool stopping;
  uint32_t newest;
  int64_t active_at;  // of the latest recording or verdict
  uint32_t resets;
  recording recordings[NGX_SLOTS];
};

static uint32_t count_of(uint32_t word) { return word & ~(NGX_ONE_TICKET - 1); }

// False if the ticket after `word` has not come. A command buffer that is submitted again and again may have
// written past it, and then a later one stands in.
static bool ticket_after(const ngx_courier* courier, uint32_t word, uint32_t* ticket) {
  const uint32_t next = count_of(word) + NGX_ONE_TICKET;
  *ticket = __atomic_load_n(&courier->mailbox->tickets[next / NGX_ONE_TICKET % NGX_SLOTS], __ATOMIC_ACQUIRE);
  return (int32_t)(count_of(*ticket) - next) >= 0;
}

static bool has_run(const ngx_courier* courier, uint32_t slot) {
  return __atomic_load_n(&courier->mailbox->executed[slot], __ATOMIC_ACQUIRE) ==
         courier->recordings[slot].number;
}

static bool is_awaited(const ngx_courier* courier, uint32_t slot) {
  return !courier->recordings[slot].settled && !has_run(courier, slot);
}

static void wait_for_change(ngx_courier* courier, int64_t until) {
  const struct timespec time = {until / D4R_SECOND, until % D4R_SECOND};
  pthread_cond_clockwait(&courier->changed, &courier->lock, CLOCK_MONOTONIC, &time);
}

// They were discarded, or the driver keeps their tickets from us. Either way none may hold the GPU.
static void give_up_on_awaited(ngx_courier* courier) {
  for (uint32_t slot = 0; slot < NGX_SLOTS; ++slot) {
    if (!is_awaited(courier, slot)) continue;
    courier->recordings[slot].settled = true;
    if (courier->wait) courier->wait->release(courier->wait, slot);
  }
}

static void rest(ngx_courier* courier) {
  bool any = false;
  for (uint32_t slot = 0; slot < NGX_SLOTS && !any; ++slot) any = is_awaited(courier, slot);
  uint32_t ticket = 0;
  // A recording may have come to its end since the last look.
  if (ticket_after(courier, courier->ticket, &ticket)) return;
  const int64_t now = d4r_now();
  const int64_t waited = now - courier->active_at;
  if (!any) {
    pthread_cond_wait(&courier->changed, &courier->lock);
  } else if (waited > STALE && waited > courier->exchange->device->settings.timeout_ms * D4R_MILLISECOND) {
    give_up_on_awaited(courier);
  } else if (waited > STALE || !is_awaited(courier, courier->newest % NGX_SLOTS)) {
    wait_for_change(courier, now + IDLE_POLL);
  } else if (!courier->wait) {
    wait_for_change(courier, now + USUAL_POLL);
  } else if (waited > SPIN) {
    wait_for_change(courier, now + (waited / 8 < URGENT_POLL ? waited / 8 : URGENT_POLL));
  } else {
    pthread_mutex_unlock(&courier->lock);
    sched_yield();
    pthread_mutex_lock(&courier->lock);
  }
}

static void finish(void* argument, bool neural) {
  ngx_courier* courier = argument;
  pthread_mutex_lock(&courier->lock);
  __atomic_store_n(&courier->mailbox->verdict, count_of(courier->ticket) | neural, __ATOMIC_SEQ_CST);
  if (courier->wait) courier->wait->release(courier->wait, courier->ticket % NGX_SLOTS);
  courier->active_at = d4r_now();
  pthread_cond_broadcast(&courier->changed);
  pthread_mutex_unlock(&courier->lock);
}

static void deliver(ngx_courier* courier, uint32_t ticket) {
  courier->ticket = ticket;
  recording* made = &courier->recordings[ticket % NGX_SLOTS];
  made->settled = true;
  ngx_job job = made->job;
  if (made->resets != courier->delivered_resets) job.frame.flags |= D4R_FRAME_RESET;
  courier->delivered_resets = made->resets;
  pthread_mutex_unlock(&courier->lock);
  const uint32_t set = ticket / NGX_ONE_TICKET % courier->exchange->layout.sets;
  const ngx_inputs inputs = {set, &courier->mailbox->staged, count_of(ticket)};
  ngx_exchange_run(courier->exchange, &job, inputs, finish, courier);
  pthread_mutex_lock(&courier->lock);
}

static void run(void* argument) {
  ngx_courier* courier = argument;
  prctl(PR_SET_NAME, "d4r-courier");
  prctl(PR_SET_TIMERSLACK, 1000UL);  // nanoseconds
  pthread_mutex_lock(&courier->lock);
  while (!courier->stopping) {
    uint32_t ticket = 0;
    if (ticket_after(courier, courier->ticket, &ticket)) {
      deliver(courier, ticket);
    } else {
      rest(courier);
    }
  }
  pthread_mutex_unlock(&courier->lock);
}

static void destroy(ngx_courier* courier) {
  pthread_cond_destroy(&courier->changed);
  pthread_mutex_destroy(&courier->lock);
  free(courier);
}

ngx_courier* ngx_courier_start(ngx_exchange* exchange, ngx_mailbox* mailbox, ngx_wait* wait) {
  ngx_courier* courier = calloc(1, sizeof *courier);
  if (!courier) return NULL;
  courier->exchange = exchange;
  courier->mailbox = memset(mailbox, 0, sizeof *mailbox);
  courier->wait = wait;
  pthread_mutex_init(&courier->lock, NULL);
  pthread_cond_init(&courier->changed, NULL);
  courier->thread = ngx_thread_start(run, courier);
  if (courier->thread) return courier;
  destroy(courier);
  return NULL;
}

bool ngx_courier_stop(ngx_courier* courier) {
  pthread_mutex_lock(&courier->lock);
  courier->stopping = true;
  pthread_cond_broadcast(&courier->changed);
  pthread_mutex_unlock(&courier->lock);
  ngx_thread_join(courier->thread);

  bool all_have_run = true;
  for (uint32_t slot = 0; slot < NGX_SLOTS; ++slot) {
    if (has_run(courier, slot)) continue;
    all_have_run = false;
    if (courier->wait) courier->wait->release(courier->wait, slot);
  }
  destroy(courier);
  return all_have_run;
}

void ngx_courier_expect(ngx_courier* courier, uint32_t number, const ngx_job* job) {
  pthread_mutex_lock(&courier->lock);
  courier->resets += (job->frame.flags & D4R_FRAME_RESET) != 0;
  courier->recordings[number % NGX_SLOTS] =
      (recording){.number = number, .resets = courier->resets, .job = *job};
  courier->newest = number;
  courier->active_at = d4r_now();
  pthread_cond_broadcast(&courier->changed);
  pthread_mutex_unlock(&courier->lock);
}

void ngx_courier_catch_up(ngx_courier* courier) {
  const int64_t deadline = d4r_now() + courier->exchange->device->settings.timeout_ms * D4R_MILLISECOND;
  pthread_mutex_lock(&courier->lock);
  uint32_t last = courier->mailbox->verdict;
  for (uint32_t ticket = 0; ticket_after(courier, last, &ticket);) last = ticket;
  pthread_cond_broadcast(&courier->changed);
  while ((int32_t)(count_of(last) - count_of(courier->mailbox->verdict)) > 0 && d4r_now() < deadline) {
    wait_for_change(courier, deadline);
  }
  pthread_mutex_unlock(&courier->lock);
}
