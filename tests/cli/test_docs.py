import re
from inspect import signature
from pathlib import Path

import pytest

import nextpour
from nextpour.cli.main import COMMANDS
from scripts import write_python_docs
from scripts.write_cli_docs import PAGE, page

ROOT = Path(__file__).parents[2]


def test_the_command_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "run: python -m scripts.write_cli_docs"


def test_the_python_reference_is_current():
    written = write_python_docs.PAGE.read_text(encoding="utf-8")
    assert written == write_python_docs.page(), "run: python -m scripts.write_python_docs"


@pytest.mark.parametrize("name", sorted({*COMMANDS} - {"serve", "backup", "synthesize"}))
def test_every_option_of_a_command_is_a_keyword_in_python(name):
    keywords = signature(getattr(nextpour, name, None) or getattr(nextpour.Model, name)).parameters
    section = PAGE.read_text(encoding="utf-8").split(f"## {name}\n")[1].split("##")[0]
    flags = re.findall(r"^  (?:-\w, )?--([\w-]+)", section, re.M)
    assert len(flags) > 2
    of_output = {"help", "json", "output", "all", "set", "grid", "map", "graphml"}
    of_output |= {"history", "person"} if name == "share" else set()  # `histories` and `people`
    assert [flag for flag in {*flags} - of_output if flag.replace("-", "_") not in keywords] == []


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^.*bin/pytest.*$", (ROOT / "README.md").read_text("utf-8"), re.M)
    assert command in (ROOT / ".ci" / "run").read_text("utf-8").splitlines()


@pytest.mark.parametrize(
    "path", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(path):
    for target, heading in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")
    ):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if heading:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8").lower(), re.M)
            assert heading in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
