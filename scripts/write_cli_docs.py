"""Write docs/cli.md from the commands' own help: python -m scripts.write_cli_docs"""

from pathlib import Path

from typer.testing import CliRunner

from nextpour.cli.main import COMMANDS, make_app

PAGE = Path(__file__).parent.parent / "docs" / "cli.md"
OPENING = """\
# Commands

Results go to standard output, and progress and notices to standard error. Bad input ends with
one message and a status other than 0. Each command is also [a Python function](python.md) of the
same name (`predict`, `recommend` and `similar` are methods of a model), whose keywords are its
options. `NEXTPOUR_THREADS` limits the cores that training uses.

This page is the commands' own help, written by `python -m scripts.write_cli_docs`.
"""


def page() -> str:
    sections = [OPENING]
    for name in COMMANDS:
        shown = CliRunner().invoke(
            make_app(), [name, "--help"], prog_name="nextpour", terminal_width=100
        )
        sections.append(f"## {name}\n\n```text\n{shown.stdout}```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
