"""JSON of any shape as lines: each drink in it becomes a row whose cells know their fields."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from nextpour.reading.columns import key as plain_key
from nextpour.reading.menus.fields import field_of, heading_words
from nextpour.reading.menus.figures import find_figures, pour_size
from nextpour.reading.menus.lines import Line, Piece, check_length
from nextpour.reading.menus.tables import is_header, refuse_history, table_lines
from nextpour.reading.menus.words import HEADINGS, phrase

_OWNERS = ("brewery", "style", "section", "other")  # an object of these has a name of its own
_FLAGS = ("sold out", "available", "status", "marks")
_UNTELLING = Piece("", "other")  # marks the rows of a list in which none tells of a drink
_FRACTION = re.compile(r"0?\.[01]\d*")
_STATES = ("mode", "type", "status", "state")


class _Leaf(NamedTuple):
    rank: tuple[int, int]  # how sure its key is, and how deep it lies
    piece: Piece


Row = list[Piece]


def feed_lines(document: Any, label: str, named: Mapping[str, str]) -> list[Line]:
    feed = _Feed(label, named)
    rows = feed.rows(document, "", [])
    if not rows and not feed.loose:  # the document may be one drink
        rows = feed.rows([document], "", [])
    # Lists of screens, tags or settings have names too, but nothing that a drink has.
    telling = [row for row in rows if _UNTELLING not in row]
    return [Line(tuple(row), "table") for row in _in_per_cent(telling or rows)] + feed.loose


def _in_per_cent(rows: list[Row]) -> list[Row]:
    """A feed may hold all its strengths as fractions, such as 0.055."""
    stated = {p.text for row in rows for p in row if p.field == "abv"}
    fractions = {text: float(text) for text in stated if _FRACTION.fullmatch(text)}
    if not fractions or stated - fractions.keys() - {"0"}:
        return rows
    return [
        [
            p._replace(text=f"{100 * fractions[p.text]:.3g}")
            if p.field == "abv" and p.text in fractions
            else p
            for p in row
        ]
        for row in rows
    ]


def _fields(row: Row) -> set[str]:
    return {piece.field for piece in row}


def _tells_of_a_drink(row: Row) -> bool:
    return any(
        piece.field == "brewery"
        or (piece.field in ("abv", "price") and any(map(str.isdigit, piece.text)))
        or (piece.field == "style" and phrase(piece.text[:80]).has_noun)
        or (piece.field == "section" and "beer heading" in phrase(piece.text[:80]).listed)
        for piece in row
    )


class _Feed:
    def __init__(self, label: str, named: Mapping[str, str]) -> None:
        self.label, self.named = label, named
        self.loose: list[Line] = []  # lists of plain strings, and lists of lists
        self._lists: dict[tuple[tuple[Piece, ...], ...], int] = {}  # each with its turn
        self._items = 0

    def rows(self, node: Any, key: str, above: Row) -> list[Row]:
        """The drinks beneath `node`. `above` is what its parents say of them all."""
        if isinstance(node, dict) and not _is_keyed_list(node):
            above = [*above, *self._shared(node, key)]
            nested = [(k, v) for k, v in node.items() if isinstance(v, list | dict)]
            return [row for k, v in nested for row in self.rows(v, k, above + _section(k))]
        items = list(node.values()) if isinstance(node, dict) else node
        if not isinstance(items, list) or not items:
            return []
        if not any(isinstance(item, dict) for item in items):
            return self._plain(items, key, above)
        earlier = len(self._lists)  # those from here on are its own parts
        found = [row for item in items for row in self._item(item, key, above)]
        # A feed may give its sections twice, once for each kind of screen.
        drinks = tuple(tuple(p for p in row if p.field != "section") for row in found)
        if self._lists.setdefault(drinks, len(self._lists)) < earlier and len(found) > 1:
            return []
        return found if any(map(_tells_of_a_drink, found)) else [[*r, _UNTELLING] for r in found]

    def _item(self, item: Any, key: str, above: Row) -> list[Row]:
        if not isinstance(item, dict):
            return self.rows(item, key, above)
        own = self._row(item)
        if self._items == 0 and "name" in _fields(own):
            refuse_history(list(item), self.label)
        self._items += 1
        check_length(self._items // 4, self.label)
        if "abv" not in _fields(own):
            inner = [row for row in self.rows(item, key, above) if _is_a_drink(row, own)]
            if inner or any(value == [] and _lists_drinks(k) for k, value in item.items()):
                return inner
        if _fields(own).isdisjoint({"name", "id"}):
            return [[*own, Piece("", "name")]] if {"brewery", "style"} <= _fields(own) else []
        return [[*own, *(p for p in above if p.field in _FLAGS or p.field not in _fields(own))]]

    def _plain(self, items: list[Any], key: str, above: Row) -> list[Row]:
        if all(isinstance(item, list) for item in items):
            cells = [[_text(cell) for cell in item] for item in items]
            if len(set(map(len, cells))) == 1 and is_header(cells[0], self.named):
                self.loose += table_lines(cells[0], iter(cells[1:]))
                return []
            return [row for item in items for row in self.rows(item, key, above)]
        if not key or _lists_drinks(key):
            self.loose.append(Line((Piece(heading_words(key)),), level=2))
            self.loose += [Line((Piece(item),)) for item in items if isinstance(item, str)]
        return []

    def _shared(self, node: dict[str, Any], key: str) -> Row:
        """What a section, or a brewery with its beers, says of the drinks in it."""
        own = self._row({k: v for k, v in node.items() if not isinstance(v, list)})
        field = "brewery" if self._field(key)[0] == "brewery" else "section"
        titles = [p._replace(field=field) for p in own if p.field == "name"]
        states = [
            Piece(heading_words(_text(node[key])), "status") for key in _STATES if key in node
        ]
        return [*titles, *(p for p in own if p.field in ("brewery", *_FLAGS)), *states]

    def _row(self, node: dict[str, Any]) -> Row:
        best: dict[str, _Leaf] = {}
        several: Row = []
        for leaf in self._leaves(node, "", 0):
            field = leaf.piece.field
            if field in _FLAGS or (leaf.rank == (0, 0) and field == "pour"):
                several.append(
                    leaf.piece._replace(field="price") if field == "pour" else leaf.piece
                )
            elif field not in best or leaf.rank < best[field].rank:
                best[field] = leaf
        if any(piece[:2] == ("True", "available") for piece in several):
            several = [piece for piece in several if piece.field != "available"]  # a keg in use
        if "price" in _fields(several):
            best.pop("price", None)
        row = [*(leaf.piece for leaf in best.values()), *several]
        code = "price" in _fields(row) and next(_currencies(node), "")
        return [_priced_in(piece, code) for piece in row] if code else row

    def _leaves(self, node: dict[str, Any], owner: str, depth: int) -> Iterator[_Leaf]:
        for key, value in node.items():
            field, rank = self._field(key)
            if key in ("label", "text", "value") and owner in ("brewery", "style", "section"):
                field = "name"
            if key == "beer" and rank >= 0 and _text(value):
                field = "id" if "name" in node or _text(value).isdigit() else field
            if isinstance(value, dict) and field == "price" and not owner:
                yield from _pours([{"size": k, "price": v} for k, v in value.items()])
            elif isinstance(value, dict):
                is_drink = any(self._field(inner)[0] == "abv" for inner in value)
                inner = field if field in _OWNERS and not is_drink else ""
                if inner or owner in ("", "other"):
                    yield from self._leaves(value, inner, depth + 1)
            elif isinstance(value, list) and owner in ("", "other"):
                yield from _pours(value) if field != "marks" else _marks(value)
            elif (text := _text(value)) and field not in ("", "other"):
                if field in _FLAGS or (owner == "other" and field == "price"):
                    yield _Leaf((rank, depth), Piece(text, field, key))
                    continue
                if owner == "other" or (owner and field not in (owner, "name")):
                    continue
                if field == "style" and phrase(text).only("serving", "beer heading"):
                    continue  # "type": "tap"
                yield _Leaf((rank, depth), Piece(_in_units(key, text), owner or field, key))

    def _field(self, key: str) -> tuple[str, int]:
        if self.named and plain_key(key) in self.named:
            return self.named[plain_key(key)], -1
        if key.startswith("@") or _is_currency(key):  # JSON-LD's "@type" is no style
            return "other", 0
        return field_of(key) if field_of(key)[0] else field_of(key.removesuffix("s"))


def _section(key: str) -> Row:
    """A key such as 'wines' or 'on_deck' is a heading, and 'items' is none."""
    words = heading_words(key)
    if field_of(key)[0] == "sold out":
        return [Piece("yes", "sold out")]
    return [Piece(words, "section")] if phrase(words).listed.keys() & HEADINGS[:-1] else []


def _lists_drinks(key: str) -> bool:
    words = phrase(heading_words(key))
    return "beer heading" in words.listed or field_of(key.removesuffix("s"))[0] == "name"


def _is_keyed_list(node: dict[str, Any]) -> bool:
    """Whether the object is a list in effect, as in {"1": {...}, "2": {...}}."""
    if len(node) < 2 or not all(isinstance(value, dict) for value in node.values()):
        return False
    first, second, *_ = node.values()
    return len(first.keys() & second.keys()) > len(first) / 2


def _is_a_drink(row: Row, parent: Row) -> bool:
    """Whether a row within `parent` is a drink, and not one of its pours, hops or tags."""
    name = next((piece.text for piece in row if piece.field == "name"), "")
    if not _fields(row).isdisjoint({"abv", "style"}):
        return True
    if (pour_size(name) and phrase(name).only("serving")) or (
        "style" in _fields(parent) and "price" not in _fields(row)
    ):
        return False
    return not (name[:1].isdigit() and pour_size(name))


def _pours(items: list[Any]) -> Iterator[_Leaf]:
    """The prices in a list of pours, each headed by its size."""
    for item in items:
        if not isinstance(item, dict):
            continue
        prices = [(field_of(k)[1], k) for k, v in item.items() if field_of(k)[0] == "price" and v]
        inner = [v for value in item.values() if isinstance(value, dict) for v in value.values()]
        texts = [text for text in (*item.values(), *inner) if isinstance(text, str)]
        sizes = [text for text in texts if len(text) < 30 and pour_size(text)]
        if prices and (price := _text(item[key := min(prices)[1]])):
            size = min(sizes, key=lambda text: not any(map(str.isdigit, text)), default="")
            yield _Leaf((0, 0), Piece(_in_units(key, price), "pour", size))


def _is_currency(key: str) -> bool:
    return "currency" in key.lower()


def _currencies(node: dict[str, Any], depth: int = 2) -> Iterator[str]:
    """Those named in a drink, its price or its pours."""
    for key, value in node.items():
        if isinstance(value, str) and _is_currency(key):
            yield value
        for inner in value[:1] if isinstance(value, list) else [value]:
            if depth and isinstance(inner, dict):
                yield from _currencies(inner, depth - 1)


def _priced_in(piece: Piece, code: str) -> Piece:
    text = f"{piece.text} {code}"
    is_bare = piece.field == "price" and piece.text.replace(".", "", 1).isdecimal()
    return piece._replace(text=text) if is_bare and any(find_figures(text)) else piece


def _marks(items: list[Any]) -> Iterator[_Leaf]:
    return (_Leaf((0, 0), Piece(item, "marks")) for item in items if isinstance(item, str))


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{round(value, 4 if value < 0.25 else 2):.12g}"
    return "" if value is None or isinstance(value, list | dict) else str(value).strip()


def _in_units(key: str, text: str) -> str:
    return f"{int(text) / 100:.2f}" if "cents" in key.lower() and text.isdecimal() else text
