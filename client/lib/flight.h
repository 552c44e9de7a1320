// How the frames of a view end: answered by the daemon, or given up. They end in order, and `done` follows.
// All functions need the client's lock, and none waits.
#pragma once

#include "client/lib/state.h"

static inline d4r_flight* d4r_flight_of(d4r_view_state* view, uint32_t number) {
  return &view->flights[number % D4R_RING_SLOTS];
}

static inline bool d4r_flight_ended(const d4r_view_state* view, uint32_t number) {
  return (int32_t)(view->ended - number) >= 0;
}

// Ends the frames that are answered or past their deadline. Returns how many were given up.
uint32_t d4r_flights_settle(d4r_view_state* view);
// Ends every frame, since no more answers will come. Returns how many were given up.
uint32_t d4r_flights_abandon(d4r_view_state* view, const d4r_error* cause);
