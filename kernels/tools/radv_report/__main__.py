"""Reports on engine Q's Vulkan shader as RADV compiles it for Radeons, with no card. Fails if it spills, or
misses its limit on a Steam Deck."""

import argparse
import sys
from pathlib import Path

from kernels.tools.radeon_report.code_object import ReportError
from kernels.tools.radv_report.report import TARGETS, measure, to_markdown


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m kernels.tools.radv_report", description=__doc__)
    parser.add_argument("build", type=Path, nargs="?", default=Path("build"), help="the build folder")
    build = parser.parse_args().build
    try:
        rows = [figures for target in TARGETS for figures in measure(build, target)]
    except ReportError as error:
        sys.exit(f"radv_report: {error}")
    print(to_markdown(rows))
    if failures := [failure for figures in rows for failure in figures.failures()]:
        sys.exit("\n".join(f"radv_report: {failure}" for failure in failures))


if __name__ == "__main__":
    main()
