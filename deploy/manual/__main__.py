"""python3 -m deploy.manual BIN SHARE: writes man pages and completion for the programs in BIN."""

import sys
from pathlib import Path

from deploy.manual import completion
from deploy.manual.description import describe
from deploy.manual.man import man_page, page_name


def main(programs: Path, share: Path) -> None:
    files = {}
    for program in (describe(programs / "d4rd"), describe(programs / "d4rctl")):
        files[f"bash-completion/completions/{program.name}"] = completion.bash(program)
        files[f"zsh/vendor-completions/_{program.name}"] = completion.zsh(program)
        files[f"fish/vendor_completions.d/{program.name}.fish"] = completion.fish(program)
        for command in (*program.verbs, program):
            files[f"man/man1/{page_name(command)}.1"] = man_page(command, program.release)
    for name, text in files.items():
        (share / name).parent.mkdir(parents=True, exist_ok=True)
        (share / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
