"""An engine beside its peer, in one run: python -m tests.bench.engine --engine NAME --backend cuda|cpu

Ours is the whole frame, through d4rd from another process. The peer is PyTorch on the body alone, without
FP8 rounding: compiled and replayed from a CUDA graph in f16 on a GPU, eager in float32 on the CPU.
Q has no body, so its peer does the whole frame, with the network in bf16 on a GPU; and K is timed beside it.
Prints JSON.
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
from torch import Tensor

from engines.training import playback, temporal, weight_file
from engines.training.engine import Engine, Mosaic, StagedEngine, State

from . import clip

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
def time_body(model: StagedEngine, backend: str) -> dict[str, float]:
    render, output = SIZES[backend]
    width, height = render if model.DENOISES else (output[0] // 4, output[1] // 4)
    tokens = torch.randn(1, height, width, model.TOKEN_CHANNELS)
    model.rounding.enabled = False
    if backend == "cpu":
        return {
            "body_ms": median_milliseconds(lambda: model.body(tokens), 10),
            "threads": torch.get_num_threads(),
        }
    body = torch.compile(model.cuda().half().body, dynamic=False)
    return {"body_ms": replayed_milliseconds(functools.partial(body, tokens.cuda().half()))}


def panning_frame(render: tuple[int, int], output: tuple[int, int], device: str) -> temporal.Frame:
    samples = torch.rand(1, render[1], render[0], temporal.SAMPLE_CHANNELS, device=device)
    samples[..., 3:5] = torch.tensor([2.6, -1.3], device=device)
    render_size, output_size, jitter = (
        torch.tensor([pair], device=device) for pair in (render, output, (0.25, -0.375))
    )
    return temporal.Frame(samples, render_size, output_size, jitter, -jitter)


def whole_frame(model: Engine, frame: temporal.Frame, state: State) -> tuple[Tensor, State]:
    """From the game's samples to the picture and the new history."""
    gain = temporal.measure_exposure(frame.samples[..., :3])
    state = model(temporal.ingest(frame, gain), state, torch.ones_like(gain), Mosaic())
    return (temporal.signed_square(temporal.encoded_picture(state[0])) / gain).half(), state


@torch.no_grad()
def time_frame(model: Engine, backend: str) -> dict[str, float]:
    render, output = SIZES[backend]
    frame = panning_frame(render, output, backend)
    step = whole_frame if backend == "cpu" else torch.compile(whole_frame, dynamic=False, fullgraph=True)
    run = functools.partial(step, model.to(backend), frame)
    _, state = run(model.empty_state(frame, *output))
    if backend == "cpu":
        return {"frame_ms": median_milliseconds(lambda: run(state), 5), "threads": torch.get_num_threads()}
    return {"frame_ms": replayed_milliseconds(lambda: run(state), 5)}


def score_precisions(model: StagedEngine, backend: str, path: Path) -> dict[str, dict[int, float]]:
    """PyTorch's PSNR on each frame that has a reference, with and without FP8 rounding."""
    frames, references = zip(*clip.read_frames(path, backend), strict=True)
    model.to(backend)
    scores: dict[str, dict[int, float]] = {"fp8": {}, "f16": {}}
    for precision, by_frame in scores.items():
        model.rounding.enabled = precision == "fp8"
        for index, (picture,) in enumerate(playback.upscale(model, frames)):
            if (reference := references[index]) is not None:
                ours, ideal = ((linear / (1 + linear)) ** (1 / 2.2) for linear in (picture, reference))
                by_frame[index] = float(-10 * (ours - ideal).square().mean().log10())
    return scores


def d4rctl(options: argparse.Namespace, engine: str, *arguments: str) -> dict[str, Any]:
    memory = "gpu" if options.backend == "cuda" else "host"
    command = [options.build / "bin/d4rctl", *arguments, "--json", f"--engine={engine}"]
    command += [f"--backend={options.backend}", f"--memory={memory}"]
    report: dict[str, Any] = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--engine", type=str.upper, choices=weight_file.ENGINES, default="K")
    parser.add_argument("--backend", choices=SIZES, required=True)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument(
        "--clip",
        type=Path,
        help="also score this clip.json, beside bilinear and TAAU; M also beside its f16 version",
    )
    parser.add_argument(
        "--no-peer", action="store_true", help="skip timing PyTorch, which compiles for minutes"
    )
    options = parser.parse_args()
    render, output = ("{}x{}".format(*size) for size in SIZES[options.backend])
    # Ours goes first: the peer's context would take time slices of the GPU.
    bench = ("bench", f"--render={render}", f"--output={output}")
    report: dict[str, Any] = {"d4r": d4rctl(options, options.engine, *bench)}
    our_ms = report["d4r"]["device_ms"]["p50"]
    if options.engine == "Q":
        report["k"] = d4rctl(options, "K", *bench)
        report["speedup_over_k"] = report["k"]["device_ms"]["p50"] / our_ms
    model = weight_file.load(options.build / "weights" / weight_file.file_name(options.engine))
    if options.clip:
        with tempfile.TemporaryDirectory() as folder:
            report["quality"] = d4rctl(
                options, options.engine, "upscale", str(options.clip), "--peers", "-o", folder
            )
        if options.engine == "M" and isinstance(model, StagedEngine):
            report["pytorch_psnr"] = score_precisions(model, options.backend, options.clip)
    if not options.no_peer:
        if isinstance(model, StagedEngine):
            report["pytorch"] = time_body(model, options.backend)
            report["speedup"] = report["pytorch"]["body_ms"] / our_ms
        else:
            report["pytorch"] = time_frame(model, options.backend)
            report["speedup"] = report["pytorch"]["frame_ms"] / our_ms
    print(json.dumps(report, indent=1))


if __name__ == "__main__":
    main()
