"""Q on Vulkan, with and without matrices, beside Q on CUDA or HIP: python3 -m tests.bench.vulkan

Times whole frames by each back end's timestamps, with d4r-engine. The back ends take turns in each round, so
that a drifting clock favours none. Prints JSON: for each size the medians, and Vulkan's times over the
peer's. A back end that cannot run has its error in place of a time, and the exit status is then 1.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

BUILD = Path(os.environ.get("D4R_BUILD_DIR", Path(__file__).parents[2] / "build"))


def time_once(options: list[str]) -> dict[str, Any]:
    command = [str(BUILD / "bin/d4r-engine"), "bench", "--engine=Q", *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return json.loads(done.stdout) if done.returncode == 0 else {"error": done.stderr.strip()}


def summarise(rounds: list[dict[str, Any]]) -> dict[str, Any]:
    for one in rounds:
        if "error" in one:
            return one
    return {
        "device": rounds[0]["device"],
        "device_ms": statistics.median(one["device_ms"]["p50"] for one in rounds),
        "stage_ms": {
            stage: statistics.median(one["stage_ms"][stage] for one in rounds)
            for stage in rounds[0]["stage_ms"]
        },
    }


def compare(output: str, peer: str, frames: int, rounds: int) -> dict[str, dict[str, Any]]:
    render = "x".join(str(int(side) // 2) for side in output.split("x"))
    common = [f"--render={render}", f"--output={output}", f"--frames={frames}"]
    backends = {peer: [f"--backend={peer}"]}
    backends |= {form: ["--backend=vulkan", f"--target={form}"] for form in ("matrices", "halves")}
    timed = [{name: time_once(common + own) for name, own in backends.items()} for _ in range(rounds)]
    results = {name: summarise([one[name] for one in timed]) for name in backends}
    for result in results.values():
        if "device_ms" in result and "device_ms" in results[peer]:
            result["ratio"] = round(result["device_ms"] / results[peer]["device_ms"], 3)
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", choices=["cuda", "hip", "cpu"], default="cuda")
    parser.add_argument(
        "--outputs",
        nargs="+",
        default=["1920x1080", "2560x1440", "3840x2160"],
        help="each from half its size",
    )
    parser.add_argument("--frames", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    report = {
        size: compare(size, arguments.peer, arguments.frames, arguments.rounds) for size in arguments.outputs
    }
    print(json.dumps(report, indent=2))
    return any("error" in result for results in report.values() for result in results.values())


if __name__ == "__main__":
    sys.exit(main())
