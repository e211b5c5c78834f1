"""Write docs/python.md from the signatures and docstrings: python -m scripts.write_python_docs"""

import dataclasses
import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import nextpour

PAGE = Path(__file__).parent.parent / "docs" / "python.md"
OPENING = """\
# Python reference

Every name here comes from `import nextpour`. A keyword means what the [command's](cli.md) option of
the same name means. Wherever a file is read, a Polars, pandas or Arrow frame or a list of dicts
will do. Tables come back as Polars frames. Bad input raises a `NextpourError`. A function that
returns a bare frame sends its notes to the `nextpour` logger; a `Picks` has them in `notes`.

This page is written from the code by `python -m scripts.write_python_docs`.
"""
# These classes have further methods, which serve the engine and may change.
PUBLIC_METHODS = {
    "Model": (
        "predict",
        "recommend",
        "similar",
        "stock",
        "factors",
        "summary",
        "without_users",
        "save",
    ),
    "Drinker": ("pick", "preferring"),
    "Filters": (),
}
_FOR_THE_ENGINE = ("Picks.extras", "Site.cached_drinker", "Site.revision")
_BUILT_BY_USERS = ("Filters", "Site")
_WIDTH = 100


def _call(name: str, function: Callable[..., Any]) -> str:
    """The signature, without the annotations, whose aliases would mean nothing to a reader."""
    signature = inspect.signature(function)
    given = [one for one in signature.parameters.values() if one.name != "self"]
    bare = [one.replace(annotation=one.empty) for one in given]
    text = f"{name}{signature.replace(parameters=bare, return_annotation=signature.empty)}"
    text = re.sub(r"<function (\w+) at \w+>", r"\1", text)
    return f"```text\n{textwrap.fill(text, _WIDTH, subsequent_indent='    ')}\n```"


def _class(name: str, kind: type) -> Iterator[str]:
    if name in _BUILT_BY_USERS:
        yield _call(f"nextpour.{name}", kind)
    yield inspect.cleandoc(kind.__doc__ or "")
    fields = getattr(kind, "_fields", ())
    if dataclasses.is_dataclass(kind) and name not in PUBLIC_METHODS:
        fields = [field.name for field in dataclasses.fields(kind)]
    if fields:
        yield textwrap.fill(f"Fields: {', '.join(f'`{field}`' for field in fields)}.", _WIDTH)
    for member in PUBLIC_METHODS.get(name, vars(kind)):
        found = getattr(kind, member)
        if member.startswith("_") or member in fields or not inspect.getdoc(found):
            continue
        if f"{name}.{member}" in _FOR_THE_ENGINE:
            continue
        yield f"### {name}.{member}"
        if callable(found):
            yield _call(f"{name.lower()}.{member}", found)
        yield inspect.getdoc(found) or ""


def page() -> str:
    parts = [OPENING.rstrip()]
    for name in sorted(nextpour.__all__, key=lambda name: (name[0].isupper(), name)):
        found = getattr(nextpour, name)
        parts.append(f"## {name}")
        if inspect.isclass(found):
            parts += _class(name, found)
        else:
            parts += [_call(f"nextpour.{name}", found), inspect.getdoc(found) or ""]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
