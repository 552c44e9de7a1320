"""A program's verbs and options, from the JSON that `PROGRAM --describe` prints."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Option:
    name: str
    letter: str
    value: str  # what the help calls it; empty for a switch
    choices: list[str]
    meaning: str

    @property
    def spellings(self) -> list[str]:
        return [f"-{self.letter}"] * bool(self.letter) + [f"--{self.name}"]

    @property
    def takes_path(self) -> bool:
        return bool(re.match(r"DIR|DLL|FILE|PATH|\w+\.\w+", self.value))


@dataclass
class Paragraph:
    term: str  # empty for prose
    text: str


@dataclass
class Command:
    name: str  # such as "d4rctl module check"
    usage: str  # what follows the name
    summary: str
    operands: str
    operand_choices: list[str]
    options: list[Option]
    details: list[Paragraph]
    verbs: list["Command"]
    release: str = ""  # of a program

    @property
    def words(self) -> list[str]:
        return self.name.split()

    @property
    def takes_paths(self) -> bool:
        return bool(self.operands) and not self.operand_choices


def to_command(fields: dict[str, Any]) -> Command:
    lists: dict[str, Any] = {
        "options": [Option(**option) for option in fields["options"]],
        "details": [Paragraph(**paragraph) for paragraph in fields["details"]],
        "verbs": [to_command(verb) for verb in fields["verbs"]],
    }
    return Command(**fields | lists)


def describe(program: Path) -> Command:
    return to_command(json.loads(subprocess.check_output([program, "--describe"])))
