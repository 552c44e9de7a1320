// The system's gRPC is not instrumented, so ThreadSanitizer cannot see that an operation's start comes before
// the delivery of its tag. These stand in front of gRPC's own functions, and tell it.
#include <dlfcn.h>
#include <grpc/grpc.h>
#include <stdlib.h>

// NOLINTBEGIN(readability-identifier-naming)
void __tsan_acquire(void* address);
void __tsan_release(void* address);

#define GRPCS_OWN(name) ((__typeof__(name)*)dlsym(RTLD_NEXT, #name))

grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops, size_t nops, void* tag,
                                      void* reserved) {
  __tsan_release(tag);
  return GRPCS_OWN(grpc_call_start_batch)(call, ops, nops, tag, reserved);
}

grpc_call_error grpc_server_request_registered_call(
    grpc_server* server, void* registered_method, grpc_call** call, gpr_timespec* deadline,
    grpc_metadata_array* request_metadata, grpc_byte_buffer** optional_payload,
    grpc_completion_queue* cq_bound_to_call, grpc_completion_queue* cq_for_notification, void* tag_new) {
  __tsan_release(tag_new);
  return GRPCS_OWN(grpc_server_request_registered_call)(server, registered_method, call, deadline,
                                                        request_metadata, optional_payload, cq_bound_to_call,
                                                        cq_for_notification, tag_new);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* cq, gpr_timespec deadline, void* reserved) {
  const grpc_event event = GRPCS_OWN(grpc_completion_queue_next)(cq, deadline, reserved);
  if (event.type == GRPC_OP_COMPLETE) __tsan_acquire(event.tag);
  return event;
}

// operator new. libstdc++'s hides its caller from thread.supp.
__attribute__((disable_sanitizer_instrumentation)) void* _Znwm(size_t bytes) {
  __attribute__((musttail)) return malloc(bytes);
}
// NOLINTEND(readability-identifier-naming)
