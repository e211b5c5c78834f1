"""Which of a record's first two parts is the brewery, where the labeller is wrong or unsure."""

from collections.abc import Sequence
from statistics import fmean

from nextpour.reading.menus.known import Known
from nextpour.reading.menus.names import is_marked_brewery, is_style
from nextpour.reading.menus.records import Record
from nextpour.reading.menus.words import phrase

_DOUBTFUL_NAME = 0.2  # the chance that a name before a style is its brewery's
_DOUBTFUL_ORDER = 0.3  # the chance that a name and a brewery are the other way round
_LONGEST_NAME = 7  # words


def settle_makers(records: Sequence[Record], known: Known) -> None:
    """Swap the two where that is plain. Where it is open, keep both in the name to order by."""
    free = [record for record in records if not record.in_table]
    usual = fmean([record.swap_chance for record in free] or [0])
    for at, record in enumerate(free):
        chance = (record.swap_chance + usual) / 2
        others = (*free[max(at - 1, 0) : at], *free[at + 1 : at + 2])
        if record.brewery:
            if min(chance, 2 * record.swap_chance) > _DOUBTFUL_ORDER:
                both = (record.brewery, record.name)
                record.name = " ".join(both if record.brewery_leads else both[::-1])
                record.brewery = ""
        elif _is_maker(record, others):
            record.brewery, record.name = record.name, _second(record)
            record.style = "" if record.name == record.style else record.style
        elif record.run_on and _is_short(record.style):
            is_open = chance > _DOUBTFUL_NAME
            if is_open or (known.is_brewery(record.name) and " " not in record.style):
                record.name = f"{record.name} {record.style}"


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
