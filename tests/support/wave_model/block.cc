#include "tests/support/wave_model/block.h"

#include <ucontext.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

namespace d4r::model {
namespace {

constexpr int kLanes = 32;
constexpr size_t kStackBytes = 128 << 10;

struct Rendezvous {
  int arrived = 0;
  int round = 0;
};

struct Wave {
  Rendezvous rendezvous;
  LaneMessage messages[2][kLanes];  // two rounds, since a lane may be one ahead
};

struct Fiber {
  ucontext_t context;
  std::unique_ptr<std::byte[]> stack;
  const Rendezvous* waits_at = nullptr;
  int waits_in_round = 0;
  bool done = false;
};

struct Block {
  int index, count;
  const std::function<void()>& body;
  std::vector<Fiber> fibers;
  std::vector<Wave> waves;
  std::array<Rendezvous, 16> barriers = {};
  ucontext_t scheduler = {};
  int running = 0;
  bool progressed = false;
  alignas(128) std::byte shared[kSharedBytes] = {};
};

thread_local Block* block = nullptr;

void Meet(Rendezvous& rendezvous, int threads) {
  block->progressed = true;
  if (++rendezvous.arrived == threads) {
    rendezvous = {0, rendezvous.round + 1};
    return;
  }
  Fiber& fiber = block->fibers[block->running];
  fiber.waits_at = &rendezvous;
  fiber.waits_in_round = rendezvous.round;
  Yield();
}

void FiberMain() {
  block->body();
  block->fibers[block->running].done = true;
  block->progressed = true;
}

// Returns whether any lane got further.
bool StepWave(int wave) {
  block->progressed = false;
  for (block->running = wave * kLanes; block->running < (wave + 1) * kLanes; ++block->running) {
    Fiber& fiber = block->fibers[block->running];
    if (fiber.done || (fiber.waits_at != nullptr && fiber.waits_at->round == fiber.waits_in_round)) continue;
    fiber.waits_at = nullptr;
    swapcontext(&block->scheduler, &fiber.context);
  }
  return block->progressed;
}

}  // namespace

void RunBlock(int index, int count, int threads, const std::function<void()>& body) {
  const std::unique_ptr<Block> owner(
      new Block{index, count, body, std::vector<Fiber>(threads), std::vector<Wave>(threads / kLanes)});
  block = owner.get();
  std::memset(block->shared, 0xff, kSharedBytes);
  for (Fiber& fiber : block->fibers) {
    fiber.stack = std::make_unique_for_overwrite<std::byte[]>(kStackBytes);
    getcontext(&fiber.context);
    fiber.context.uc_stack = {.ss_sp = fiber.stack.get(), .ss_size = kStackBytes};
    fiber.context.uc_link = &block->scheduler;
    makecontext(&fiber.context, FiberMain, 0);
  }
  for (bool progressed = true; progressed;) {
    progressed = false;
    for (int wave = 0; wave < threads / kLanes; ++wave) {
      while (StepWave(wave)) progressed = true;
    }
  }
  for (const Fiber& fiber : block->fibers) {
    if (fiber.done) continue;
    std::fputs("wave model: the block is deadlocked\n", stderr);
    std::abort();
  }
  block = nullptr;
}

int ThreadIndex() { return block->running; }
int BlockIndex() { return block->index; }
int BlockCount() { return block->count; }
std::byte* SharedBytes() { return block->shared; }
void Yield() { swapcontext(&block->fibers[block->running].context, &block->scheduler); }

void Barrier(int id, int threads) {
  Meet(block->barriers.at(id), threads != 0 ? threads : static_cast<int>(block->fibers.size()));
}

const LaneMessage* ExchangeInWave(const void* message, size_t bytes) {
  Wave& wave = block->waves[block->running / kLanes];
  LaneMessage* messages = wave.messages[wave.rendezvous.round % 2];
  std::memcpy(messages[block->running % kLanes], message, bytes);
  Meet(wave.rendezvous, kLanes);
  return messages;
}

}  // namespace d4r::model
