"""A command's man page."""

import re

from deploy.manual.description import Command, Option, Paragraph


def escape(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return r"\&" + text if text.startswith(".") else text


def page_name(command: Command) -> str:
    return "-".join(command.words)


def option_lines(option: Option) -> list[str]:
    spellings = ", ".join(rf"\fB{escape(spelling)}\fR" for spelling in option.spellings)
    value = rf" \fI{escape(option.value)}\fR" if option.value else ""
    return [".TP", spellings + value, escape(option.meaning)]


def paragraph_lines(paragraph: Paragraph) -> list[str]:
    start = [".TP", rf"\fB{escape(paragraph.term)}\fR"] if paragraph.term else [".PP"]
    return [*start, escape(paragraph.text)]


def man_page(command: Command, release: str) -> str:
    name = escape(page_name(command))
    first_sentence = re.split(r"\.(?: |$)", command.summary)[0]
    lines = [f'.TH {name.upper()} 1 "" "d4r {release}" "d4r manual"', ".nh", ".ad l"]
    lines += [".SH NAME", rf"{name} \- {escape(first_sentence[0].lower() + first_sentence[1:])}"]
    lines += [".SH SYNOPSIS", f".B {command.name}", escape(command.usage)]
    lines += [".SH DESCRIPTION", escape(command.summary)]
    if command.verbs:
        lines.append(".SH VERBS")
    for verb in command.verbs:
        lines += [".TP", f".B {escape(' '.join(verb.words[1:]))}", escape(verb.summary)]
        lines += ["See", f".BR {escape(page_name(verb))} (1)."]
    lines.append(".SH OPTIONS")
    for option in command.options:
        lines += option_lines(option)
    if command.details:
        lines.append(".SH DETAILS")
    for paragraph in command.details:
        lines += paragraph_lines(paragraph)
    lines += [".SH SEE ALSO", *(f".BR {other} (1)," for other in ("d4rctl", "d4rd") if other != command.name)]
    lines += ["and the whole manual in", ".I share/doc/d4r", "under the prefix."]
    return "\n".join(lines) + "\n"
