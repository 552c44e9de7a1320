"""The manual's links, anchors and paths lead somewhere, and so do the source's references to it."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = ("client", "daemon", "deploy", "docs", "engines", "kernels", "proto", "tests")
PAGES = [ROOT / "README.md", *sorted(page for folder in FOLDERS for page in (ROOT / folder).rglob("*.md"))]

FENCED = re.compile(r"^```.*?^```", re.M | re.S)
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]*))?\)")
PATH = re.compile(rf"(?<![\w/.$-])(?:{'|'.join(FOLDERS)})/[\w./*-]*")
PYTHON_MODULE = re.compile(rf"-m ((?:{'|'.join(FOLDERS)})[\w.]*)")
PLACEHOLDER = re.compile(r"/[A-Z]+/")


def anchors(page):
    """As GitHub makes them of headings."""
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def dead_ends(page):
    text = page.read_text()
    for file, anchor in LINK.findall(FENCED.sub("", text)):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{file}#{anchor}".rstrip("#")
    for path in PATH.findall(text):
        if not PLACEHOLDER.search(path) and not any(ROOT.glob(path.rstrip("./"))):
            yield path
    for module in PYTHON_MODULE.findall(text):
        path = ROOT / module.replace(".", "/")
        if not path.with_suffix(".py").exists() and not (path / "__main__.py").exists():
            yield module


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page_has_no_dead_end(page):
    assert list(dead_ends(page)) == []


def test_each_kind_of_dead_end_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A frame's `way`\n[a](#a-frames-way) [b](page.md#gone) [c](gone.md) [d](https://example.com/#x)\n"
        "`tests/run`, `tests/gone`, `build/kernels/gone`, `tests/VERSION/gone`, python -m tests.bench.gone\n"
    )
    assert list(dead_ends(page)) == ["page.md#gone", "gone.md", "tests/gone", "tests.bench.gone"]


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"^\|.*\]\(docs/([\w-]+\.md)\)", (ROOT / "README.md").read_text(), re.M))
    assert listed == {page.name for page in (ROOT / "docs").glob("*.md")}


def test_the_source_names_only_pages_that_exist():
    made_up = ROOT / "tests/deploy/test_install.py"
    named = {
        (str(file.relative_to(ROOT)), page.decode())
        for folder in FOLDERS
        for file in (ROOT / folder).rglob("*")
        if file.is_file() and file != made_up and file.suffix != ".pyc"
        for page in re.findall(rb"\bdocs/[\w-]+\.md", file.read_bytes())
    }
    assert named and {(file, page) for file, page in named if not (ROOT / page).exists()} == set()
