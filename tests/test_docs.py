"""The docs' links lead somewhere, and the output that they show is what the commands print."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.support.needs import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    return [child.attrs["href"] for child in inline if child.type == "link_open"]


def anchors(page):
    """As GitHub names them."""
    parsed = tokens(page)
    titles = [parsed[place + 1].content for place, token in enumerate(parsed) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def fenced(page, language):
    return next(token.content for token in tokens(page) if token.type == "fence" and token.info == language)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_anchor_resolves(page):
    for link in links(page):
        if not link.startswith("https://"):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {ROOT / link for link in links(PAGES[0])}


def test_the_readme_shows_what_its_first_command_prints(tmp_path):
    uv, run, program, *arguments = shlex.split(fenced(PAGES[0], "sh").splitlines()[0], comments=True)
    assert (uv, run) == ("uv", "run")
    printed = subprocess.run(
        [Path(sys.executable).with_name(program), *arguments],
        env={"HOME": str(tmp_path), "PATH": os.environ["PATH"], "TZ": "UTC"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    for shown in fenced(PAGES[0], "text").split("…\n"):
        assert shown in printed
        printed = printed.partition(shown)[2]
