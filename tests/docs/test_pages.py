import importlib
import re
from datetime import date
from pathlib import Path

import pytest

from benchmarks.__main__ import PAGE, with_figures
from nextpour.errors import MissingExtraError

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_a_benchmark_rewrites_its_own_figures_alone():
    page = "Method\n<!-- a one -->old<!-- end -->\nRemark\n<!-- a two -->kept<!-- end -->\n"
    day = date(2020, 1, 2)
    rewritten = with_figures(page, "a one", "\n| \\1 |\n", day, "znver3")
    assert rewritten.split("\n\n") == [
        "Method\n<!-- a one -->",
        "| \\1 |",
        "*From `python -m benchmarks a one`, on 2020-01-02, on znver3.*",
        "<!-- end -->\nRemark\n<!-- a two -->kept<!-- end -->\n",
    ]
    assert with_figures(page, "b one", "new", day, "znver3").startswith(
        f"{page}\n<!-- b one -->\n\nnew"
    )


@pytest.mark.parametrize(
    ("name", "part"), re.findall(r"^<!-- (\w+) (\w+) -->", PAGE.read_text("utf-8"), re.MULTILINE)
)
def test_every_table_of_figures_has_its_benchmark(name, part):
    try:
        module = importlib.import_module(f"benchmarks.{name}")
    except ModuleNotFoundError as error:
        if error.name.startswith(("benchmarks", "nextpour")):
            raise
        pytest.skip(f"needs {error.name}")
    except MissingExtraError as error:
        pytest.skip(str(error))
    assert part in [function.__name__ for function in module.PARTS]


def test_the_python_reference_names_no_constant_of_the_source():
    from scripts.write_python_docs import page

    assert not re.findall(r"\b[A-Z]+_[A-Z]+\b", page())
