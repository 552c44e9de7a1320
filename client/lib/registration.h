// The control calls that introduce a client, its buffers and its views to a daemon. The link decides when.
#pragma once

#include "client/lib/state.h"

// Each `start` needs the link's `rpc` open. Each `finish` returns as d4r_rpc_finish does.
bool d4r_hello_start(d4r_client* client);
d4r_status d4r_hello_finish(d4r_client* client, d4r_error* error);

bool d4r_registration_start(d4r_client* client, const d4r_object* object);
// `object` is null if it was released meanwhile.
d4r_status d4r_registration_finish(d4r_client* client, d4r_object* object, d4r_error* error);
