"""Our best instances beside cuDNN and cuBLAS, in one run: python -m tests.bench.convolution

f16, channels last, uniform random values. Ours come from `d4r-profile --sweep`, verified. The peers are
PyTorch's calls with cudnn.benchmark on, replayed from a CUDA graph. On the CPU they run eagerly, in float32.
A ratio is the peer's time over ours, so above 1 ours is faster. Build with -DD4R_INSTANCES=profiler first:
the default set has no fast instance for most of these shapes.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

Problem = dict[str, Any]

# The shape file, and the job that its lines complete.
SWEEPS = {
    "forward": ("resnet50", "grouped_conv_fwd"),
    "backward_data": ("resnet50", "grouped_conv_bwd_data"),
    "backward_weight": ("resnet50", "grouped_conv_bwd_weight"),
    "MK_KN": ("gemm", "gemm 1 0 1 2 0 1"),
    "MK_NK": ("gemm", "gemm 1 1 1 2 0 1"),
    "KM_KN": ("gemm", "gemm 1 2 1 2 0 1"),
    "KM_NK": ("gemm", "gemm 1 3 1 2 0 1"),
    "engine_e": ("engine-e", "grouped_conv_fwd"),
}


def random_tensor(device: str, *shape: int) -> torch.Tensor:
    dtype = torch.float16 if device == "cuda" else torch.float32
    return torch.empty(shape, device=device, dtype=dtype).uniform_(-1, 1)


def gemm_peer(numbers: list[int], device: str) -> Callable[[], object]:
    layout, (m, n, k) = numbers[1], numbers[6:9]
    a = random_tensor(device, k, m).T if layout & 2 else random_tensor(device, m, k)
    b = random_tensor(device, n, k).T if layout & 1 else random_tensor(device, k, n)
    c = random_tensor(device, m, n)
    return lambda: torch.mm(a, b, out=c)


def convolution_peer(op: str, numbers: list[int], fused: bool, device: str) -> Callable[[], object]:
    shape = numbers[7 if op == "grouped_conv_fwd" else 6 :]
    dimensions, groups, n, k, c = shape[:5]
    taps, size, stride, dilation, pad, right_pad = (shape[i : i + 2] for i in range(5, 17, 2))
    if dimensions != 2 or pad != right_pad:
        raise ValueError("the peer takes two dimensions and even padding")
    x = random_tensor(device, n, *size, groups * c).permute(0, 3, 1, 2)
    w = random_tensor(device, groups * k, *taps, c).permute(0, 3, 1, 2)
    if fused:
        bias = random_tensor(device, groups * k)
        if device == "cuda":
            return lambda: torch.cudnn_convolution_relu(x, w, bias, stride, pad, dilation, groups)
        return lambda: torch.conv2d(x, w, bias, stride, pad, dilation, groups).relu_()
    if op == "grouped_conv_fwd":
        return lambda: torch.conv2d(x, w, None, stride, pad, dilation, groups)
    out = [(size[i] + 2 * pad[i] - (taps[i] - 1) * dilation[i] - 1) // stride[i] + 1 for i in range(2)]
    gradient = random_tensor(device, n, *out, groups * k).permute(0, 3, 1, 2)
    wanted = [op == "grouped_conv_bwd_data", op == "grouped_conv_bwd_weight", False]
    backward = torch.ops.aten.convolution_backward
    return lambda: backward(gradient, x, w, None, stride, pad, dilation, False, [0, 0], groups, wanted)


def replayed_milliseconds(run: Callable[[], object], runs: int, stream: torch.cuda.Stream) -> float:
    """The best of three means. An untimed replay keeps the GPU busy while the others are launched."""
    graph = torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        run()
        stream.synchronize()
        graph.capture_begin()
        for _ in range(runs):
            run()
        graph.capture_end()
        graph.replay()
        marks = [torch.cuda.Event(enable_timing=True) for _ in range(4)]  # type: ignore[no-untyped-call]
        marks[0].record()
        for mark in marks[1:]:
            graph.replay()
            mark.record()
        stream.synchronize()
    times = [float(marks[i].elapsed_time(marks[i + 1])) for i in range(3)]
    return min(times) / runs


def eager_milliseconds(run: Callable[[], object]) -> float:
    run()
    start = time.perf_counter()
    run()
    return 1e3 * (time.perf_counter() - start)


def time_peer(problem: Problem, stream: torch.cuda.Stream | None) -> float:
    op, *words = problem["arguments"].split()
    numbers = [int(word) for word in words if not word.startswith("--")]
    device = "cuda" if stream else "cpu"
    if op == "gemm":
        run = gemm_peer(numbers, device)
    else:
        run = convolution_peer(op, numbers, "--relu" in words, device)
    if not stream:
        return eager_milliseconds(run)
    milliseconds = replayed_milliseconds(run, problem["best"]["runs"] if problem["best"] else 10, stream)
    del run
    torch.cuda.empty_cache()
    return milliseconds


def sweep(name: str, arguments: argparse.Namespace) -> dict[str, Any]:
    """One process each, so that a kernel's fault costs only its own sweep."""
    shapes, head = SWEEPS[name]
    file = arguments.shapes / f"{shapes}.txt" if arguments.shapes else shapes
    command = [arguments.build / "bin/d4r-profile", *head.split(), f"--sweep={file}", "--json"]
    start = time.perf_counter()
    try:
        done = subprocess.run(
            [*command, f"--backend={arguments.backend}"], capture_output=True, timeout=arguments.timeout
        )
        result = json.loads(done.stdout or "{}") or {"error": f"exit status {done.returncode}"}
    except subprocess.TimeoutExpired:
        result = {"error": "timed out"}
    return {"problems": [], **result, "seconds": time.perf_counter() - start}


def ratio(problem: Problem) -> float | None:
    return problem["peer_ms"] / problem["best"]["ms"] if problem["best"] and "peer_ms" in problem else None


def cell(problem: Problem) -> str:
    """Our microseconds, the peer's, the ratio and our instance."""
    best = problem["best"]
    if not best:
        return "no instance".ljust(42)
    rows, columns, groups, stages, form = [*best["name"].partition("<")[2][:-1].split(", "), *[""] * 4][:5]
    name = f"{rows}x{columns}g{groups}s{stages}{form[:1]}" if form else rows
    split = f"/{best['split_k']}" if best["split_k"] > 1 else ""
    peer = f"{1e3 * problem['peer_ms']:7.1f} {ratio(problem):4.2f}" if "peer_ms" in problem else ""
    return f"{1e3 * best['ms']:7.1f} {peer} {name}{split}".ljust(42)


def print_table(sweeps: dict[str, dict[str, Any]]) -> None:
    print("shape".ljust(22), *(f"| {name}: us, peer, ratio".ljust(44) for name in sweeps))
    longest = max((result["problems"] for result in sweeps.values()), key=len)
    for row, first in enumerate(longest):
        cells = [cell(r["problems"][row]) if row < len(r["problems"]) else " " * 42 for r in sweeps.values()]
        print(" | ".join([first["label"].ljust(22), *cells]).rstrip())
    means = [
        f"{result['geometric_mean']:.3f} over {len(result['problems'])}" if result["geometric_mean"] else "-"
        for result in sweeps.values()
    ]
    print(" | ".join(["geometric mean".ljust(22), *(mean.ljust(42) for mean in means)]).rstrip())


def print_faults(name: str, result: dict[str, Any]) -> None:
    if "error" in result:
        print(f"{name}: {result['error']}")
    wrong = [(p["label"], i) for p in result["problems"] for i in p["instances"] if "fault" in i]
    if wrong:
        names = sorted({instance["name"] for _, instance in wrong})
        label, first = wrong[0]
        print(f"{name}: {len(wrong)} runs of {len(names)} instances are wrong: {'; '.join(names[:4])}")
        print(f"  first on {label}: {first['name']}, SplitK {first['split_k']}: {first['fault']}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--only", nargs="+", choices=SWEEPS, default=list(SWEEPS), help="these sweeps")
    parser.add_argument("--shapes", type=Path, help="a folder to take in place of the shipped shape files")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--timeout", type=float, help="seconds for each of our sweeps")
    parser.add_argument("--json", type=Path, help="write every instance's time here")
    arguments = parser.parse_args()

    results = {name: sweep(name, arguments) for name in arguments.only}
    start = time.perf_counter()
    torch.backends.cudnn.benchmark = True
    on_gpu = arguments.backend == "cuda" and not arguments.no_peers
    stream = torch.cuda.Stream() if on_gpu else None  # type: ignore[no-untyped-call]
    try:
        for result in results.values():
            for problem in [] if arguments.no_peers else result["problems"]:
                problem["peer_ms"] = time_peer(problem, stream)
    finally:
        for name, result in results.items():
            ratios = [ratio(problem) or 0 for problem in result["problems"]]
            result["geometric_mean"] = statistics.geometric_mean(ratios) if ratios and all(ratios) else None
            print_faults(name, result)
        if arguments.json:
            cudnn = torch.backends.cudnn.version()  # type: ignore[no-untyped-call]
            about = {"torch": torch.__version__, "cudnn": cudnn}
            arguments.json.write_text(json.dumps({**about, "sweeps": results}))
        for shapes in dict.fromkeys(SWEEPS[name][0] for name in results):
            print_table({name: result for name, result in results.items() if SWEEPS[name][0] == shapes})
    ours = " + ".join(f"{result['seconds']:.1f}" for result in results.values())
    print(f"seconds: ours {ours}, peers {time.perf_counter() - start:.1f}")
    return int(any("error" in result for result in results.values()))


if __name__ == "__main__":
    sys.exit(main())
