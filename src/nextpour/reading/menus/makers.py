"""Which of a record's first two parts is the brewery, where the labeller is wrong or unsure."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from nextpour.reading.menus.known import Known
from nextpour.reading.menus.names import (
    EDGES,
    cut_after,
    is_marked_brewery,
    is_style,
    marked_brewery,
)
from nextpour.reading.menus.records import Record
from nextpour.reading.menus.words import Phrase, phrase

_DOUBTFUL_NAME = 0.35  # the chance that a name before a style is its brewery's
_DOUBTFUL_ORDER = 0.3  # the chance that a name and a brewery are the other way round
_POSSIBLE = 0.05  # that chance, for other records to settle it
_COLLABORATION = re.compile(r"([^–—-]+ x [^–—-]+) [–—-] (.+)")
_LONGEST_NAME = 7  # words


def settle_makers(records: Sequence[Record], known: Known) -> None:
    """Swap the two where that is plain. Where it is open, keep both in the name to order by."""
    free = [record for record in records if not record.in_table]
    usual = fmean([record.swap_chance for record in free] or [0])
    for leads in (True, False):
        _swap_by_vote([r for r in free if r.brewery and r.brewery_leads == leads], known)
    makers = Counter(record.brewery for record in free)
    styled = sum(bool(record.style) for record in free if not record.brewery)
    for at, record in enumerate(free):
        chance = (record.swap_chance + usual) / 2
        others = (*free[max(at - 1, 0) : at], *free[at + 1 : at + 2])
        if record.brewery:
            if makers[record.brewery] > 1 or _is_brewery(record.brewery, known):
                continue
            if " x " in record.name and _is_brewery(record.name, known):
                record.name, record.brewery = record.brewery, record.name
                continue
            is_bare = record.brewery_leads and not record.style and is_style(phrase(record.name))
            if is_bare and 2 * styled >= len(free):  # the others are a name and a style
                record.name, record.style, record.brewery = record.brewery, record.name, ""
            elif min(chance, 2 * record.swap_chance) > _DOUBTFUL_ORDER:
                both = (record.brewery, record.name)
                record.name = " ".join(both if record.brewery_leads else both[::-1])
                record.brewery = ""
        elif (joint := _COLLABORATION.fullmatch(record.name)) and _is_brewery(joint[1], known):
            record.brewery, record.name = joint.groups()
        elif _is_maker(record, others):
            record.brewery, record.name = record.name, _second(record)
            record.style = "" if record.name == record.style else record.style
        elif record.run_on and _is_short(record.style):
            is_open = chance > _DOUBTFUL_NAME
            if is_open or (known.is_brewery(record.name) and " " not in record.style):
                record.name = f"{record.name} {record.style}"


def _swap_by_vote(records: Sequence[Record], known: Known) -> None:
    """A menu keeps to one order, so the few breweries that can be told settle it for the rest."""
    doubtful = [record for record in records if record.swap_chance > _POSSIBLE]
    votes = [
        (_is_brewery(r.name, known) and "brand" not in phrase(r.name).listed)
        - _is_brewery(r.brewery, known)
        for r in doubtful
    ]
    for record in doubtful if sum(votes) > max(0, len(votes) / 10) and min(votes) >= 0 else ():
        record.name, record.brewery, record.swap_chance = record.brewery, record.name, 0


def _is_brewery(text: str, known: Known) -> bool:
    partners = {text, *text.split(" x ", 3)}
    return is_marked_brewery(phrase(text)) or any(map(known.is_brewery, partners))


def share_makers(records: Sequence[Record], known: Known) -> None:
    """Two words that start several names, as 'Hollow Oak' may, are their brewery's."""
    starts: dict[tuple[str, ...], list[tuple[Record, Phrase]]] = {}
    for record in records:
        name = phrase(record.name[:140])
        has_maker = record.brewery or (record.heading and record.heading.is_brewery)
        if has_maker or len(name.words) < 4 or name.terms[0].meaning or marked_brewery(name.words):
            continue
        if not known.leading(name.words) and "brand" not in name.listed:
            starts.setdefault(name.words[:2], []).append((record, name))
    for start, alike in starts.items():
        if len({name.words[2] for _, name in alike}) < 2 or {"the", "and"} & set(start):
            continue
        for record, name in alike:
            if end := cut_after(name, 2):
                record.brewery, record.name = record.name[:end], record.name[end:].strip(EDGES)


def _second(record: Record) -> str:
    """What follows the name, if that could be a beer's name itself."""
    if _is_short(record.style) and not is_style(phrase(record.style)):
        return record.style
    texts = (record.style, *record.details, record.description)
    return next((text for text in texts if _is_short(text) and phrase(text).has_noun), "")


def _is_short(text: str) -> bool:
    return 0 < len(text.split(maxsplit=_LONGEST_NAME)) <= _LONGEST_NAME


def _is_maker(record: Record, neighbours: Sequence[Record]) -> bool:
    second = _second(record)
    if not second:
        return False
    if is_marked_brewery(phrase(record.name)) or (" x " in record.name and second == record.style):
        return True
    # "Days: Lager" and "Days: Pale Ale" may as well be one name in two styles.
    return (
        phrase(second).has_noun
        and not is_style(phrase(second))
        and any(
            record.name in (other.name, other.brewery) and _second(other) != second
            for other in neighbours
        )
    )
