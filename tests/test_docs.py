"""Every example in the manual runs, and prints what the manual says."""

import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import hannan as hn
from hannan.learners.catalog import built_in_learners

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r'^```(\w+)(?: title="(.*)")?\n((?s:.*?))^```', re.MULTILINE)
PAGES = [
    x
    for x in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(x.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch, capsys, cli):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": __name__}
    for language, title, text in BLOCK.findall(page.read_text("utf-8")):
        if title == "output":
            assert capsys.readouterr().out == text
        elif title:
            Path(title).write_text(text, "utf-8")
        elif language == "python":
            capsys.readouterr()
            exec(compile(text, page.name, "exec"), names)
        elif language == "sh":
            capsys.readouterr()
            for line in text.splitlines():
                assert cli(*shlex.split(line, comments=True)[1:])


@pytest.mark.parametrize(
    "script", sorted(ROOT.glob("examples/*.py")), ids=lambda script: script.name
)
def test_example(script, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", [script.name, str(tmp_path)])
    runpy.run_path(script)
    drawn = {figure.name for figure in tmp_path.iterdir()}
    assert drawn and drawn <= {figure.name for figure in ROOT.glob("docs/figures/*")}


def test_readme_links_to_every_page_and_to_nothing_missing():
    links = set(re.findall(r"\]\(([\w./-]+)\)", (ROOT / "README.md").read_text("utf-8")))
    assert [link for link in links if not (ROOT / link).exists()] == []
    assert {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} <= links


def test_everything_public_is_in_the_manual():
    api, table = ((ROOT / "docs" / name).read_text("utf-8") for name in ("api.md", "learners.md"))
    assert [x for x in [*hn.__all__, *hn.games.__all__] if not re.search(rf"\.{x}\b", api)] == []
    assert [x.__name__ for x in built_in_learners().values() if f"`{x.__name__}" not in table] == []
