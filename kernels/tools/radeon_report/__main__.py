"""Reports on the Radeon code objects of a build, and fails if one misses a limit in docs/kernels.md."""

import argparse
import sys
from pathlib import Path

from kernels.tools.radeon_report.code_object import ReportError
from kernels.tools.radeon_report.report import gather, to_markdown


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m kernels.tools.radeon_report", description=__doc__)
    parser.add_argument("build", type=Path, nargs="?", default=Path("build"), help="the build folder")
    try:
        report = gather(parser.parse_args().build)
    except ReportError as error:
        sys.exit(f"radeon_report: {error}")
    print(to_markdown(report))
    if failures := report.failures():
        sys.exit("\n".join(f"radeon_report: {failure}" for failure in failures))


if __name__ == "__main__":
    main()
