"""Each form of a menu, opened as lines."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from nextpour.errors import InputError, Message, needs_extra
from nextpour.reading import limits
from nextpour.reading.columns import key
from nextpour.reading.files import File, open_file
from nextpour.reading.formats import open_table
from nextpour.reading.formats.records import load_json
from nextpour.reading.menus.feeds import feed_lines
from nextpour.reading.menus.lines import Line
from nextpour.reading.menus.segments import with_labels_joined, with_taps_marked
from nextpour.reading.menus.tables import table_lines, with_fields
from nextpour.reading.menus.text import text_lines
from nextpour.reading.tables import Hints, Source, Upload
from nextpour.reading.values import as_strings

SCANS = ("image", "pdf")  # kinds of file
_ADDRESS = re.compile(r"(?i)https?://\S+")
_HTML = re.compile(r"(?i)<!doctype html|<(?:html|body)\b|</(?:div|p|li|td|h\d|span|ul|a)>")
_COPY_IT = "Open it in a browser, select all, and paste the text; or take a screenshot."
# The names that `column` uses for all tables, where a menu's differ.
_FIELDS = {"crowd_rating": "crowd", "rating": "crowd", "text": "description", "beer": "name"}


@dataclass(frozen=True)
class Opened:
    label: str
    form: str
    lines: list[Line]
    notes: Sequence[Message] = ()
    spare: Sequence[Line] = ()  # what a page holds for its scripts, in case its text has no drinks
    excuse: Message | None = None  # why it may have none
    is_partial: bool = False  # whether it is known to show more than it holds


def open_menu(source: Source | Opened, hints: Hints, fetch: bool) -> Opened:
    if isinstance(source, str) and _ADDRESS.fullmatch(source.strip()):
        if not fetch:
            raise InputError("A menu's address cannot be opened here.", _COPY_IT)
        from nextpour.reading.menus.fetch import download

        source, encoding = download(source.strip())
        hints = replace(hints, encoding=hints.encoding or encoding)
    elif isinstance(source, str) and "\n" in source:
        source = Upload.of_text("The menu", source)
    if isinstance(source, str | os.PathLike | Upload):
        opened = _open_file(open_file(source, encoding=hints.encoding), hints)
    elif isinstance(source, Opened):
        opened = source
    elif _is_json(source):
        opened = Opened("The menu", "list of rows", feed_lines(source, "The menu", _named(hints)))
    else:
        opened = _open_table(source, hints)
    return replace(
        opened,
        lines=with_fields(
            with_taps_marked(with_labels_joined(opened.lines)), opened.label, _named(hints)
        ),
    )


def _is_json(source: object) -> bool:
    return isinstance(source, list | tuple) and all(isinstance(row, dict) for row in source)


def _named(hints: Hints) -> Mapping[str, str]:
    """The field that the user gives to each heading."""
    given = hints.column or {}
    fields = _FIELDS | ({"beer": "id"} if "name" in given else {})
    if hints.shared:  # a rating or a user is then the history's
        given = {
            ours: theirs for ours, theirs in given.items() if ours not in ("user", "rating", "time")
        }
    return {key(theirs): fields.get(ours, ours) for ours, theirs in given.items()}


def open_scan(file: File) -> Opened:
    """A photo or a PDF, which is slow enough that a server opens it apart from the rest."""
    if file.kind == "image":
        with needs_extra("photo"):
            from nextpour.reading.menus.photo import photo_lines

        return Opened(file.label, "photo", photo_lines(file.data(), file.label))
    from nextpour.reading.menus.pdf import pdf_lines

    return Opened(file.label, "PDF", pdf_lines(file.data(), file.label))


def _open_file(file: File, hints: Hints) -> Opened:
    label = file.label
    if file.kind in SCANS:
        return open_scan(file)
    if file.kind == "json":
        return Opened(label, "JSON", feed_lines(load_json(file), label, _named(hints)), file.notes)
    if file.kind != "text":
        return _open_table(file, hints)
    if _HTML.search(file.head.decode("latin-1")):
        return _open_page(file)
    lines = text_lines(file.text(), label, _named(hints))
    is_table = any(line.is_header for line in lines)
    return Opened(label, "table" if is_table else "plain text", lines, file.notes)


def _open_page(file: File) -> Opened:
    from nextpour.reading.menus.html import Page

    page = Page(file.text(), file.label)
    spare: list[Line] = []
    for document in page.embedded_json():
        with suppress(InputError, RecursionError):
            spare += feed_lines(document, file.label, {})
    excuse = Message(
        f"{file.label} seems to load its menu by a script, which is not run.", _COPY_IT
    )
    lines = page.lines()
    return Opened(
        file.label,
        "web page",
        lines,
        file.notes,
        spare,
        excuse if page.has_scripts() else None,
        page.embeds_a_menu(),
    )


def _open_table(source: Source | File, hints: Hints) -> Opened:
    table = open_table(source, replace(hints, shared=True), what="menu")
    header = table.grid.header
    cells = table.read([], header, most=limits.MENU_LINES)
    columns: list[list[Any]] = [as_strings(column).to_list() for column in cells]
    lines = table_lines(header, zip(*columns, strict=True))
    return Opened(table.label, table.grid.form, lines, table.report([]).notes)
