"""Engine K beside its peer, in one run: python -m tests.bench.engine_k --backend cuda|cpu

Ours is the whole frame, through d4rd from another process. The peer is PyTorch on the body alone: compiled
and replayed from a CUDA graph in f16 on a GPU, eager in float32 on the CPU. Prints JSON.
"""

import argparse
import functools
import json
import statistics
import subprocess
import tempfile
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
    return {"body_ms": replayed_milliseconds(functools.partial(body, tokens.cuda().half()))}


def d4rctl(backend: str, build: Path, *arguments: str) -> dict[str, Any]:
    memory = "gpu" if backend == "cuda" else "host"
    options = ["--json", "--engine=K", f"--backend={backend}", f"--memory={memory}"]
    result = subprocess.run([build / "bin/d4rctl", *arguments, *options], check=True, stdout=subprocess.PIPE)
    report: dict[str, Any] = json.loads(result.stdout)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--backend", choices=SIZES, required=True)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--clip", help="also score this clip.json, beside bilinear and TAAU")
    arguments = parser.parse_args()
    backend, build = arguments.backend, arguments.build
    render, output = ("{}x{}".format(*size) for size in SIZES[backend])
    # Ours goes first: the peer's context would take time slices of the GPU.
    report: dict[str, Any] = {
        "d4r": d4rctl(backend, build, "bench", f"--render={render}", f"--output={output}")
    }
    if arguments.clip:
        with tempfile.TemporaryDirectory() as folder:
            report["quality"] = d4rctl(backend, build, "upscale", arguments.clip, "--peers", "-o", folder)
    report["pytorch"] = time_peer(backend, build)
    report["speedup"] = report["pytorch"]["body_ms"] / report["d4r"]["device_ms"]["p50"]
    print(json.dumps(report, indent=1))


if __name__ == "__main__":
    main()
