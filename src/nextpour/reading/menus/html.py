"""A web page as lines: a line for each block or table row, and a piece for each element in it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from nextpour.beer.words import word_set
from nextpour.reading import limits
from nextpour.reading.menus.fields import exact_field, heading_words
from nextpour.reading.menus.figures import CROSSES
from nextpour.reading.menus.gone import with_cross_attached
from nextpour.reading.menus.lines import Line, Piece, check_length

MOST_TAGS = 200_000
DEEPEST = 200  # elements, one inside another

_UNSEEN = word_set(
    "head script style noscript svg canvas iframe object select textarea audio video -comment"
)
_INLINE = word_set(
    """a abbr b bdi big cite code data del em font i img ins kbd label mark q s small span strike
    strong sub sup time u var wbr"""
)
_BOLD, _STRUCK = word_set("b strong th dt"), word_set("s del strike")
_LISTS = word_set("ul ol dl table tbody main section")  # which hold more than one drink
_ASIDE = word_set("nav footer form button")
_ASIDE_CLASS = re.compile(r"\b(?:nav|navbar|navigation|footer|breadcrumbs?|cookies?|social)\b")
_GONE_CLASS = re.compile(r"\b(?:sold ?out|out of stock|kicked|unavailable|line through)\b")
_HINTS = ("name", "brewery", "style", "description", "section", "price", "abv", "other")
_NESTING = re.compile(r"(?i)<(/?)(?:div|span|ul|ol|table|section|b|i|em|strong|blockquote)\b")
_MENU_HOSTS = re.compile(
    r"(?i)business\.untappd|untappdapi|taplist\.io|taphunter|beermenus\.com/menu_widget|digitalpour"
)
_ROW_LINES = 4  # a cell with more lines is a column of the page, not of a table


class _Style(NamedTuple):
    """What an element hands down to the text in it."""

    element: str = ""
    hint: str = ""
    level: int = 0
    bold: bool = False
    link: bool = False
    struck: bool = False
    aside: bool = False
    listed: bool = False
    depth: int = 0


class Page:
    def __init__(self, html: str, label: str) -> None:
        self.label = label
        limits.check(html.count("<") // 2, MOST_TAGS, label, "elements", "Copy only the menu.")
        # The parser's time grows with the square of the depth, so look before parsing.
        depths = accumulate(-1 if closing else 1 for closing in _NESTING.findall(html))
        self._check_depth(max(depths, default=0) // 10)
        self._tree = LexborHTMLParser(html)
        self.has_cross = any(map((self._tree.text() or "").__contains__, CROSSES))

    def lines(self) -> list[Line]:
        """Every text on the page, in hidden tabs too, since a menu's parts are often there."""
        writer = _Writer(self)
        if self._tree.body:
            writer.children(self._tree.body, _Style())
        writer.end_line()
        check_length(len(writer.lines), self.label)
        return writer.lines

    def embedded_json(self) -> Iterator[Any]:
        """The data that a page carries for its scripts, or for search engines."""
        for script in self._tree.css('script[type*="json"]'):
            text = script.text()
            with suppress(ValueError, RecursionError):
                yield json.loads(text)

    def has_scripts(self) -> bool:
        return self._tree.css_first("script, iframe") is not None

    def embeds_a_menu(self) -> bool:
        """Whether it loads a list from one of the services that keep bars' menus."""
        nodes = self._tree.css("script, iframe")
        return any(_MENU_HOSTS.search(node.html or "") for node in nodes)

    def _check_depth(self, depth: int) -> None:
        limits.check(depth, DEEPEST, self.label, "levels of nesting", "Copy only the menu's text.")


class _Writer:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.lines: list[Line] = []
        self._runs: list[tuple[_Style, str]] = []

    def children(self, node: LexborNode, style: _Style) -> None:
        self.page._check_depth(style.depth)
        for child in node.iter(include_text=True):
            tag = child.tag or ""
            if tag == "-text":
                self._add(child.text_content or "", style, node.tag == "pre")
            elif tag not in _UNSEEN:
                self._element(child, tag, style)

    def end_line(self) -> None:
        runs = [(style, text) for style, text in self._runs if text.strip()]
        self._runs = []
        if runs:
            pieces = tuple(
                Piece(
                    " ".join(text.split())[: limits.MENU_LINE_LENGTH],
                    "",
                    "",
                    *s[:2],
                    *s[3:6],
                    at > 0,
                )
                for at, (s, text) in enumerate(runs)
            )
            first = runs[0][0]
            self.lines.append(
                Line(pieces, "html", level=first.level, listed=first.listed, aside=first.aside)
            )

    def _element(self, node: LexborNode, tag: str, outer: _Style) -> None:
        attributes = node.attributes
        names = f"{attributes.get('class') or ''} {attributes.get('itemprop') or ''}"[:200]
        struck = "line-through" in (attributes.get("style") or "")
        style = _styled(outer, tag, names, struck)
        if tag in _INLINE:
            self._runs.append((style, ""))
            self.children(node, style)
            self._runs.append((outer, ""))
            return
        self.end_line()
        first = len(self.lines)
        if tag == "tr":
            self._row(node, style)
        else:
            self.children(node, style)
        self.end_line()
        if self.page.has_cross and tag not in _LISTS:
            self.lines[first:] = with_cross_attached(self.lines[first:])

    def _add(self, text: str, style: _Style, preformatted: bool) -> None:
        for at, part in enumerate(text.splitlines() if preformatted else [text]):
            if at:
                self.end_line()
            if self._runs and self._runs[-1][0] == style:
                part = self._runs.pop()[1] + part
            self._runs.append((style, part))

    def _row(self, row: LexborNode, style: _Style) -> None:
        cells = []
        for cell in row.iter():
            writer = _Writer(self.page)
            writer._element(cell, cell.tag or "", style)
            cells.append(writer.lines)
        filled = [lines for lines in cells if lines]
        if len(filled) < 2 or max(map(len, filled)) > _ROW_LINES:
            self.lines += [line for lines in filled for line in lines]
            return
        pieces = tuple(
            lines[0].pieces[0]._replace(text="\t".join(p.text for x in lines for p in x.pieces))
            if lines
            else Piece("")
            for lines in cells
        )
        self.lines.append(filled[0][0]._replace(pieces=pieces))


@lru_cache(4096)
def _styled(outer: _Style, tag: str, names: str, struck: bool) -> _Style:
    words = heading_words(names)
    fields = [field for word in words.split() if (field := exact_field(word)) in _HINTS]
    first = re.sub(r"\d+", "", names).split()[:1]
    return _Style(
        element=f"{outer.element.rpartition('>')[2]}>{tag}.{''.join(first)}",
        hint=fields[-1] if fields else outer.hint if tag in _INLINE else "",
        level=int(tag[1]) if re.fullmatch("h[1-6]", tag) else outer.level,
        bold=outer.bold or tag in _BOLD,
        link=outer.link or tag == "a",
        struck=outer.struck or struck or tag in _STRUCK or bool(_GONE_CLASS.search(words)),
        aside=outer.aside
        or tag in _ASIDE
        or (outer.depth > 0 and bool(_ASIDE_CLASS.search(words))),
        listed=outer.listed or tag == "li",
        depth=outer.depth + 1,
    )
