// Service::FindNativeKernel: between the messages and the kernel store.
#include "daemon/loop/log.h"
#include "daemon/modules/store/kernel_store.h"
#include "daemon/server/service.h"
#include "proto/d4r.pb.h"

namespace d4r {
namespace {

constexpr size_t kMaxReasonBytes = 511;  // as in d4r.options

void Describe(const NativeGeometry& geometry, v1::NativeGeometry& message) {
  message.set_grid_x(geometry.grid_x);
  message.set_grid_y(geometry.grid_y);
  message.set_block_x(geometry.block_x);
  message.set_block_y(geometry.block_y);
  message.set_block_z(geometry.block_z);
}

absl::Status Answer(KernelStore& store, const v1::FindNativeKernelRequest& request,
                    v1::FindNativeKernelReply& reply) {
  D4R_TRY_ASSIGN(const KernelStore::Answer answer,
                 store.Find({request.root(),
                             {request.targets().begin(), request.targets().end()},
                             request.prefer_accuracy(),
                             request.name(),
                             {request.ptx_hashes().begin(), request.ptx_hashes().end()}}));
  if (!answer.kernel) {
    // The cause comes after the path, which may be long.
    const std::string& reason = answer.declined;
    reply.set_declined(reason.substr(reason.size() - std::min(reason.size(), kMaxReasonBytes)));
    return absl::OkStatus();
  }
  const NativeKernel& kernel = *answer.kernel;
  reply.set_code(kernel.code);
  Describe(kernel.geometry, *reply.mutable_geometry());
  reply.set_prep_blocks(kernel.prep_blocks);
  reply.set_prep_key_at(kernel.prep_key_at);
  reply.set_prep_key_slots(kernel.prep_key_slots);
  for (const NativeGeometry& post : kernel.posts) Describe(post, *reply.add_posts());
  return absl::OkStatus();
}

}  // namespace

void Service::FindNativeKernel(const v1::FindNativeKernelRequest& request, v1::FindNativeKernelReply& reply,
                               Done done) {
  if (!store_) store_ = std::make_shared<KernelStore>(context_.metrics);
  context_.worker.Run([this, &request, &reply] { return Answer(*store_, request, reply); },
                      [done = std::move(done)](const absl::Status& status) mutable {
                        constexpr size_t kMaxErrorBytes = 300;
                        done({status.code(), Printable(std::string(status.message()), kMaxErrorBytes)});
                      });
}

}  // namespace d4r
