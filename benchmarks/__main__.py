"""Run a benchmark, and put what it prints into docs/benchmarks.md.

A benchmark is a module here that lists its `PARTS`. Each is a function that prints Markdown, given
the share of its input to use. Its place on the page is between `<!-- NAME PART -->` and
`<!-- end -->`, and a part that has no place yet gets one at the foot.
"""

import argparse
import importlib
import io
import logging
import re
import sys
from contextlib import redirect_stdout
from datetime import date
from pathlib import Path

from llvmlite.binding import get_host_cpu_name

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"


class _Shown(io.StringIO):
    """Keeps what is printed, and shows it meanwhile."""

    def write(self, text: str) -> int:
        print(text, end="", file=sys.__stdout__, flush=True)
        return super().write(text)


def with_figures(page: str, label: str, figures: str, day: date, processor: str) -> str:
    start, end = f"<!-- {label} -->", "<!-- end -->"
    source = f"*From `python -m benchmarks {label}`, on {day}, on {processor}.*"
    block = "\n\n".join([start, figures.strip(), source, end])
    place = re.compile(f"{re.escape(start)}.*?{end}", re.DOTALL)
    return place.sub(lambda _: block, page) if start in page else f"{page}\n{block}\n"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("name", help="A module of this folder.")
    parser.add_argument("parts", nargs="*", help="Default: all of its parts.")
    parser.add_argument(
        "--share", type=float, default=1.0, help="Try it on this share of the input; write nothing."
    )
    asked = parser.parse_args()
    logging.disable(logging.WARNING)  # notes would come between the tables
    module = importlib.import_module(f"benchmarks.{asked.name}")
    parts = {part.__name__: part for part in module.PARTS}
    if not parts.keys() >= {*asked.parts}:
        parser.error(f"the parts of {asked.name} are {', '.join(parts)}")
    for name in asked.parts or parts:
        with redirect_stdout(_Shown()) as printed:
            parts[name](asked.share)
        if asked.share == 1:
            page, label = PAGE.read_text("utf-8"), f"{asked.name} {name}"
            source = date.today(), get_host_cpu_name()
            PAGE.write_text(with_figures(page, label, printed.getvalue(), *source), "utf-8")


if __name__ == "__main__":
    main()
