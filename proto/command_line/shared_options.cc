#include "proto/command_line/shared_options.h"

namespace d4r {
namespace {

constexpr Paragraph kProfileDetails[] = {
    {"It runs every instance on a problem, verifies it, times it and names the fastest. It needs no daemon. "
     "Options may come anywhere on the line. The exit status is 1 for a bad argument, a refused type or "
     "layout, an instance that fails verification, or a problem that no instance supports."},
    {"The ops and their arguments:"},
    {"grouped_conv_fwd", "type layout index verify init log time CONV"},
    {"grouped_conv_bwd_data, grouped_conv_bwd_data_tile", "type layout verify init log time CONV [splitk]"},
    {"grouped_conv_bwd_weight", "type layout verify init log time CONV splitk"},
    {"gemm", "type layout verify init log time M N K strideA strideB strideC [warmup iterations]"},
    {"CONV is ndim G N K C, then ndim values each of filter size, input size, stride, dilation, left pad and "
     "right pad. ndim is 1 to 3, and K and C are per group. A negative GEMM stride means packed. The "
     "others:"},
    {"type",
     "0 f32, 1 f16, 2 bf16, and for forward and gemm 4 fp8. For backward weight, 2 is bf16 with f32 weights "
     "and 5 is bf16. The types with int8, bf8 or tf32 are refused by name"},
    {"layout",
     "of input, weights and output: 0 GNHWC GKYXC GNHWK, 1 NHWGC GKYXC NHWGK, 2 NGCHW GKYXC NGKHW, 3 NGCHW "
     "GKCYX NGKHW. For backward weight these are 1 to 4, and 0 is GNCHW GKCYX GNKHW. Channel-first tensors "
     "are transposed before and after, and the time includes that. For gemm: 0 MK KN, 1 MK NK, 2 KM KN, 3 KM "
     "NK, with C as MN"},
    {"index", "0 or 1. Both run the same kernels, whose indices have 32 bits"},
    {"verify, time", "0 or 1. Untimed instances show 0 ms, and the first that passes is the best"},
    {"init",
     "0 zeros (ones for gemm), 1 integers from -2 to 2, 2 decimals from -1 to 1. A long tensor repeats about "
     "262,000 random values"},
    {"log", "1 prints the first 65,536 elements of each tensor, in memory order"},
    {"splitk",
     "1 to 4096 parts, whose sum is timed too. auto tries the counts, up to 512, that give each compute unit "
     "(taken as 132 on sm_90a, else 48) 1, 2, 3, 4 or 8 blocks. all tries 1, 2, 4 ... 128. Both skip counts "
     "whose parts take over 1 GiB. For weights, -1 is auto and any other number below 1 is all. For data, 0 "
     "is auto and a negative number is all"},
    {"A tensor, and the parts of a split result together, may have 2,000,000,000 elements. Strides, "
     "dilations and pads go up to 65,536, and for backward data the product of the strides up to 4096."},
    {"The older drivers:"},
    {"conv_fwd_driver_offline, conv_bwd_driver_offline",
     "layout algo verify init log repeat N K C Y X Hi Wi Sy Sx Dy Dx LPy LPx RPy RPx"},
    {"conv_wrw_driver_offline", "the same, then [kbatch], which is split-K; without it, auto"},
    {"gemm_driver_offline", "layout algo verify init log repeat M N K M01 N01"},
    {"There a convolution's layout is 0 NCHW or 1 NHWC. A GEMM's is 0 to 3 as above, or 4 to 7 for the same "
     "with C as NM. algo, M01 and N01 are only read: every instance is tried. init fills the two inputs with "
     "0 zeros, 1 ones, 2 ones and integers, 3 integers and ones, 4 integers or 5 decimals."},
    {"Timed runs of each instance; counts that you did not give are cut to fit 2 s, or 0.1 s in a sweep:"},
    {"a convolution", "50, after 5 to warm up"},
    {"gemm", "10 or iterations; then 200 of the winner, after 50"},
    {"an older driver", "repeat"},
    {"a sweep, or tuning", "1; then 10 to 50 of those within 20% and 4 us of the best"},
    {"Each line of a sweep's file is a whole command from the op on, or only a shape: CONV, or M N K and the "
     "strides. A shape completes the command line, which then leaves its own out. An op alone means f16, "
     "NHWGC or MK NK, decimals, verified and timed, with auto as the weights' split-K. No op means forward, "
     "or gemm for six numbers. # starts a comment, which labels the line. The file may have 1 MiB, and is "
     "checked before anything runs. These are shipped:"},
    {"resnet50", "22 convolutions of ResNet-50, with a batch of 256"},
    {"gemm", "four GEMMs, from 960x1024x1024 to 7680x8192x8192"},
    {"engine-e", "engine E's layers at 1440p and 4K, with bias and ReLU"},
    {"JSON:"},
    {"backend, device, target", "where it ran"},
    {"problems",
     "each with op, type, arguments, label, elements, verified_elements, instances, best (or null) and, if "
     "asked for, log"},
    {"an instance",
     "id, name, supported and split_k; fault if it is wrong; ms, runs, tflops and gb_per_s if it was timed. "
     "Each split-K count is an entry"},
    {"error", "after a failure, beside the problems that had ended"}};

constexpr Paragraph kReplayDetails[] = {
    {"It takes a folder of dumps, one dump, a clip.json or a frames.json. The work is done in a process with "
     "its own device, so it needs no daemon and a kernel that faults harms no game. Only you may read what "
     "--save and --phases write."},
    {"Each launch runs alone at new addresses, from its recorded inputs, so one layer's error does not show "
     "in the next and the times do not add up to a frame's. Outputs start as NaN, and 64 KiB of guard bytes "
     "lie on both sides of each allocation. A clip is played whole, on the data folder's weights, and the "
     "launches of its last frame are then replayed. The reference is scalar code, and takes minutes for a 4K "
     "frame."},
    {"The exit status is 1 if a launch cannot run, writes outside its outputs, or differs in an element that "
     "is not finite. Without --exact other differences are only reported, since devices round differently."},
    {"The JSON has launches, each with:"},
    {"dump, kernel, engine, layer, frame, replaced", "which launch, and whether it ran on --code"},
    {"device_ms", "min and p50"},
    {"outputs",
     "for each: name, elements, different, not_finite, max_steps (in codes), max_error, relative_error (RMS "
     "over RMS), and first, with x, y, channel, code and expected_code"},
    {"allocations",
     "for a foreign dump, in bytes: bytes, changed by the launch, different from expected/, and the first of "
     "those"},
    {"fault", "why it failed"}};

}  // namespace

Verb ProfileDeclaration() {
  return {.name = "profile",
          .operands = "[OP] [ARGUMENT...]",
          .summary = "Verifies and times convolution and GEMM instances, with ckProfiler's arguments.",
          .options = {{"sweep", "FILE", "run a file of shapes, or one of resnet50, gemm and engine-e"},
                      {"tune", "WxH", "find the engines' best instances for this output size"},
                      {"list-instances", nullptr, "list the instances and their ids; without an OP, all"},
                      {"instance", "ID", "run only this one"},
                      {"bias", nullptr, "add a bias (forward and gemm)"},
                      {"relu", nullptr, "apply ReLU (forward and gemm)"},
                      {"type", "f32|f16|bf16|fp8", "for the older drivers' lines (default: f16)"},
                      {"whole", nullptr, "verify every element for every instance, however long it takes"},
                      kOwnBackendOption,
                      {"gpu", "ADDRESS", "use the GPU at this PCI address (default: $D4R_GPU)"}},
          .details = kProfileDetails};
}

Verb ReplayDeclaration() {
  return {
      .name = "replay",
      .operands = "DUMPS|CLIP.json",
      .summary = "Runs replay dumps or a clip again, and reports each layer's differences and time.",
      .options =
          {{"against", "recorded|cpu|reference|none",
            "what to compare with (default: recorded for dumps; for a clip, cpu, or on the CPU reference)"},
           {"exact", nullptr, "fail if anything differs"},
           {"layer", "NAME", "only this layer, or kernels with this in their name"},
           {"code", "PATH",
            "a code object, or a folder of them such as a module, to run in place of the kernels of the same "
            "name; no gate checks it"},
           {"runs", "N", "timed runs of each launch (default: 21 on a GPU, 3 on the CPU)"},
           {"trace", "FILE",
            "write a timeline for Perfetto: the launches' medians end to end, and each earlier frame of a "
            "clip by layer"},
           {"save", "DIR",
            "write the launches as dumps that expect this run's results, as for module check --captures"},
           {"phases", "FILE.npz", "instead, write the matrix operands of the first FP8 block"},
           {"block", "X,Y", "of this square of 8x8 tokens (default: 0,0)"},
           {"engine", "NAME", "for a clip (default: Q)"},
           {"frames", "N", "play only so many of a clip's frames; the last is the one compared"},
           kOwnBackendOption},
      .details = kReplayDetails};
}

}  // namespace d4r
