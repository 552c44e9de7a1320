"""A program's completion for bash, zsh and fish."""

import re
from shlex import quote

from deploy.manual.description import Command, Option


def next_words(program: Command) -> dict[str, dict[str, str]]:
    """For each unfinished verb, such as "" and "module", the words that may follow and what they do."""
    following: dict[str, dict[str, str]] = {}
    for verb in program.verbs:
        words = verb.words[1:]
        for index, word in enumerate(words):
            meaning = verb.summary if index == len(words) - 1 else f"The {word} verbs."
            following.setdefault(" ".join(words[:index]), {})[word] = meaning
    return following


def verb_of(command: Command) -> str:
    return " ".join(command.words[1:])


def bash(program: Command) -> str:
    cases = []
    for command in program.verbs or [program]:
        cases += [f"    {quote(verb_of(command) + ' ')}*)" if program.verbs else "    *)", "      case $3 in"]
        for option in command.options:
            if option.value:
                action = "return" if option.takes_path else f"words={quote(' '.join(option.choices))}"
                cases.append(f"        {'|'.join(option.spellings)}) {action} ;;")
        names = quote(
            " ".join([*command.operand_choices, *(f"--{option.name}" for option in command.options)])
        )
        files = "[[ $2 == -* ]] || return; " if command.takes_paths else ""
        cases += [f"        *) {files}words={names} ;;", "      esac ;;"]
    for typed, words in next_words(program).items():
        names = " ".join([*words, *(f"--{option.name}" for option in program.options if not typed)])
        cases.append(f"    {quote(typed + ' ')}) words={quote(names)} ;;")
    return "\n".join(
        [
            f"_{program.name}() {{",
            "  local words=",
            '  case "${COMP_WORDS[*]:1:COMP_CWORD-1} " in',
            *cases,
            "  esac",
            "  compopt +o default 2>/dev/null",
            '  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")',
            "}",
            f"complete -o default -F _{program.name} {program.name}\n",
        ]
    )


def zsh_arguments(command: Command) -> str:
    specs = []
    for option in command.options:
        meaning = re.sub(r"[][:\\]", r"\\\g<0>", option.meaning)
        action = "_files" if option.takes_path else f"({' '.join(option.choices)})" if option.choices else " "
        value = ":" + option.value.replace(":", r"\:") + ":" + action if option.value else ""
        specs += [quote(f"{spelling}[{meaning}]{value}") for spelling in option.spellings]
    if command.operand_choices:
        specs.append(quote(f":value:({' '.join(command.operand_choices)})"))
    return " ".join(["_arguments", *specs, *["'*:file:_files'"] * command.takes_paths])


def zsh(program: Command) -> str:
    if not program.verbs:
        return f"#compdef {program.name}\n{zsh_arguments(program)}\n"
    lines = [f"#compdef {program.name}", "local -a verbs", 'case "${words[2,CURRENT-1]} " in']
    for verb in program.verbs:
        depth = len(verb.words) - 1
        skip = f"shift {depth} words; (( CURRENT -= {depth} ))"
        lines.append(f"  {quote(verb_of(verb) + ' ')}*) {skip}; {zsh_arguments(verb)} ;;")
    for typed, words in next_words(program).items():
        described = " ".join(quote(f"{word}:{meaning}") for word, meaning in words.items())
        lines.append(f"  {quote(typed + ' ')}) verbs=({described}); _describe verb verbs ;;")
    return "\n".join([*lines, "esac\n"])


def fish_option(option: Option) -> str:
    letter = f" -s {option.letter}" if option.letter else ""
    value = " -rF" if option.takes_path else f" -xa {quote(' '.join(option.choices))}" if option.value else ""
    return f"-l {option.name}{letter}{value} -d {quote(option.meaning)}"


def fish(program: Command) -> str:
    def when(pattern: str) -> str:
        condition = f'string match -qr "^{pattern}" -- (string join " " -- (commandline -opc)[2..] .)'
        return f"complete -c {program.name} -n {quote(condition)}"

    lines = [f"complete -c {program.name} -f"]
    for typed, words in next_words(program).items():
        start = when(f"{typed} [.]".lstrip())
        lines += [f"{start} -a {word} -d {quote(meaning)}" for word, meaning in words.items()]
    for command in program.verbs or [program]:
        start = when(f"{verb_of(command)} ".lstrip())
        lines += [f"{start} {fish_option(option)}" for option in command.options]
        lines += [f"{start} -F"] * command.takes_paths
        lines += [f"{start} -a {choice}" for choice in command.operand_choices]
    return "\n".join(lines) + "\n"
