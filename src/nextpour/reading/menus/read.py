"""Any menu, as the drinks on offer and the lines that were skipped."""

from collections import Counter
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import cast

from nextpour.beer.drink import Drink
from nextpour.beer.matching import Matcher
from nextpour.beer.names import brewery_key, name_key
from nextpour.errors import InputError, Message
from nextpour.reading import limits
from nextpour.reading.beers import UNTAPPD
from nextpour.reading.columns import key, require_headings
from nextpour.reading.menus.drinks import untappd_id
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.lines import Line, check_length
from nextpour.reading.menus.listings import listed_drinks
from nextpour.reading.menus.menu import NOT_ON_OFFER, Menu, Skipped
from nextpour.reading.menus.network import Weights, shipped_weights
from nextpour.reading.menus.pipeline import Reading, bare_names
from nextpour.reading.menus.sources import Opened, open_menu
from nextpour.reading.tables import NO_HINTS, Hints, ReadReport, Source, Upload
from nextpour.text import counted, listed

MOST_PARTS = 20  # files or addresses for one menu
_LOST_SHARE = 0.1  # of a picture's lines, illegible, from which the reading is unsure too
_OUR_NAMES = {"id": "beer", "crowd": "crowd_rating"}

MenuSource = Source | Sequence[str | PathLike[str] | Upload] | Menu


def read_menu(
    source: MenuSource,
    hints: Hints = NO_HINTS,
    *,
    known: Sequence[Matcher] = (),
    fetch: bool = False,
) -> Menu:
    """Read text, a page, a PDF, a photo, a table or a feed; or a list of them, as one menu.

    A string of several lines is the text itself. An address is opened only with `fetch`. `known`
    beers help to part a line's brewery from its name, and fill in what it leaves out.
    """
    if isinstance(source, Menu):
        return source
    several = isinstance(source, list | tuple) and source and not isinstance(source[0], Mapping)
    sources = cast(list[Source], source if several else [source])
    limits.check(len(sources), MOST_PARTS, "The menu", "files", "Give fewer at a time.")
    parts = [open_menu(one, hints, fetch) for one in sources]
    report = _report(parts)
    if not hints.shared:
        require_headings(hints, [report])
    return interpret(parts, report, Known(known), shipped_weights())


def interpret(parts: Sequence[Opened], report: ReadReport, known: Known, weights: Weights) -> Menu:
    lines = [line for part in parts for line in part.lines]
    check_length(len(lines), report.label)
    if len(parts) == 1 and (spelled_out := listed_drinks(lines, known)):
        return Menu(*spelled_out, None, report, report.notes)
    reading = Reading(lines, known, weights)
    if spare := [line for part in parts for line in part.spare]:
        other = Reading(spare, known, weights)
        reading = other if other.drink_count() > 2 * reading.drink_count() + 1 else reading
    site = _site(reading)
    drinks, skipped = reading.offers(site)
    if len(parts) > 1 or parts[0].form == "web page":
        drinks = _without_repeats(drinks, 1 if len(parts) > 1 else 3)
    if all(part.is_partial for part in parts) and len(drinks) < 3 and all(map(_is_bare, drinks)):
        drinks = []  # the page's prose, around the place where its list would be
    if not drinks:
        if NOT_ON_OFFER not in (line.reason for line in skipped) and (
            guesses := bare_names(lines, known)
        ):
            return Menu(guesses, [], site, report, report.notes, unsure=True)
        raise _no_drinks(parts, report.label, lines, skipped)
    warnings = [
        part.excuse for part in parts if part.is_partial and part.excuse and len(drinks) < 5
    ]
    lost = _illegible(lines, report.label)
    unsure = bool(warnings) or _lost(lines) > _LOST_SHARE * len(lines) or reading.is_unsure()
    notes = [*report.notes, *warnings, *([lost] if lost else [])]
    if number := reading.size_or_price:
        notes.append(_size_or_price(number, report.label))
    return Menu(drinks, skipped, site, report, notes, unsure)


def _size_or_price(number: str, label: str) -> Message:
    return Message(
        f"{label} has numbers such as {number} with no unit, which may be sizes or prices.",
        f"If they are misread, write them as {number}ml, or with their currency.",
    )


def _is_bare(drink: Drink) -> bool:
    return drink.abv is None and drink.price is None and not drink.brewery


def _report(parts: Sequence[Opened]) -> ReadReport:
    pieces = {
        (p.field, p.heading): None
        for part in parts
        for line in part.lines[:300]
        for p in line.pieces
    }
    columns = {
        _OUR_NAMES.get(f, f): heading for f, heading in pieces if heading and f not in ("", "other")
    }
    header = [
        p.text for part in parts for line in part.lines if line.is_header for p in line.pieces
    ]
    return ReadReport(
        listed([part.label for part in parts]),
        listed(list(dict.fromkeys(part.form for part in parts))),
        columns,
        unused=[heading for heading in dict.fromkeys(header) if heading not in columns.values()],
        notes=[note for part in parts for note in part.notes],
    )


def _site(reading: Reading) -> str | None:
    """Whose ids the drinks have."""
    ids = {key(p.heading) for line in reading.lines[:300] for p in line.pieces if p.field == "id"}
    named = any(heading == "bid" or "untappd" in heading for heading in ids)
    return UNTAPPD if named or any(map(untappd_id, reading.records)) else None


def _without_repeats(drinks: list[Drink], shortest: int) -> list[Drink]:
    """Photos overlap, and a page may hold its list once for phones and once for wide screens."""
    keys = [(name_key(d.name), brewery_key(d.brewery), d.abv, d.price, d.size_ml) for d in drinks]
    seen: dict[tuple[object, ...], int] = {}
    repeated: set[int] = set()
    for at in range(len(keys) - shortest + 1):
        first = seen.setdefault(tuple(keys[at : at + shortest]), at)
        # With no price to tell, the same beers under another heading are in another size.
        same = shortest == 1 or drinks[at].section == drinks[first].section or drinks[at].price
        if first <= at - shortest and same:
            repeated.update(range(at, at + shortest))
    return [drink for at, drink in enumerate(drinks) if at not in repeated]


def _lost(lines: Sequence[Line]) -> int:
    return sum(not line.legibility for line in lines)


def _illegible(lines: Sequence[Line], label: str) -> Message | None:
    if _lost(lines) < max(3, _LOST_SHARE * len(lines) / 2):
        return None
    return Message(
        f"{counted(_lost(lines), 'line')} of {label} could not be read. The OCR knows Latin, "
        "Chinese and Japanese letters, but not Cyrillic or other scripts, nor much handwriting.",
        "Take the photo again, closer and in better light, or type those lines.",
    )


def _no_drinks(
    parts: Sequence[Opened], label: str, lines: list[Line], skipped: list[Skipped]
) -> InputError:
    if not lines and parts[0].form in ("photo", "PDF"):
        return InputError(
            f"No text could be read in {label}.",
            "Take the photo again, closer and in better light, or type the menu.",
        )
    reasons = Counter(line.reason for line in skipped).most_common(3)
    tally = "; ".join(f"{reason}: {counted(count, 'line')}" for reason, count in reasons)
    cause = f"{label} has no drinks to rank{f' ({tally})' if tally else ''}."
    if excuse := _illegible(lines, label) or next(
        filter(None, (part.excuse for part in parts)), None
    ):
        return InputError(f"{cause} {excuse.cause}", excuse.remedy)
    return InputError(
        cause, "Give a beer or cider on each line, as in 'Foo Brewing Pale Ale 5.2%'."
    )
