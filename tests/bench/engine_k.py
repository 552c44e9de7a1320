"""Engine K beside its peer, in one run: python -m tests.bench.engine_k --backend cuda|cpu

Ours is the whole frame, through d4rd from another process. The peer is PyTorch on the body alone: compiled
and replayed from a CUDA graph in f16 on a GPU, eager in float32 on the CPU. Prints JSON.
"""

import argparse
import functools
import json
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from engines.training import weight_file
from engines.training.engine_k import TOKEN_CHANNELS

SIZES = {"cuda": ((1920, 1080), (3840, 2160)), "cpu": ((640, 360), (1280, 720))}


def median_milliseconds(run: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats + 2):
        start = time.perf_counter()
        run()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times[2:])


def replayed_milliseconds(run: Callable[[], object], repeats: int = 20) -> float:
    """On the GPU, without launch overhead."""
    run()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(repeats):
            run()

    def replay() -> None:
        graph.replay()
        torch.cuda.synchronize()

    return median_milliseconds(replay, 7) / repeats


def gpu_ceilings() -> dict[str, float]:
    """The rates from which docs/performance.md takes its floors."""
    source = torch.randn(2**28, device="cuda")
    matrix = torch.randn(8192, 8192, device="cuda", dtype=torch.half)
    return {
        "copy_gb_per_s": 2 * source.nbytes / replayed_milliseconds(source.clone) / 1e6,
        "product_tmac_per_s": 8192**3 / replayed_milliseconds(lambda: matrix @ matrix, 5) / 1e9,
    }


@torch.no_grad()
def time_peer(backend: str, build: Path) -> dict[str, float]:
    width, height = SIZES[backend][1]
    model = weight_file.load(build / "weights/k.safetensors")
    tokens = torch.randn(1, height // 4, width // 4, TOKEN_CHANNELS)
    if backend == "cpu":
        return {
            "body_ms": median_milliseconds(lambda: model.body(tokens), 10),
            "threads": torch.get_num_threads(),
        }
    body = torch.compile(model.cuda().half().body, dynamic=False)
    return {"body_ms": replayed_milliseconds(functools.partial(body, tokens.cuda().half())), **gpu_ceilings()}


def time_ours(backend: str, build: Path) -> dict[str, Any]:
    render, output = ("{}x{}".format(*size) for size in SIZES[backend])
    command = [str(build / "bin/d4rctl"), "bench", "--json", "--engine=K", f"--backend={backend}"]
    command += [
        f"--render={render}",
        f"--output={output}",
        f"--memory={'gpu' if backend == 'cuda' else 'host'}",
    ]
    report: dict[str, Any] = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--backend", choices=SIZES, required=True)
    parser.add_argument("--build", type=Path, default=Path("build"))
    arguments = parser.parse_args()
    ours = time_ours(
        arguments.backend, arguments.build
    )  # first: the peer's context would take GPU time slices
    peer = time_peer(arguments.backend, arguments.build)
    print(
        json.dumps(
            {"d4r": ours, "pytorch": peer, "speedup": peer["body_ms"] / ours["device_ms"]["p50"]}, indent=1
        )
    )


if __name__ == "__main__":
    main()
