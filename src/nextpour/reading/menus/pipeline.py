"""From a menu's lines to its drinks, with how far that reading can be trusted."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from nextpour.beer.drink import Drink
from nextpour.beer.names import name_key
from nextpour.reading.menus.decoding import best_roles, in_notices, is_bare_sold_out
from nextpour.reading.menus.drinks import as_drink, is_on_offer, mark_alcohol_free
from nextpour.reading.menus.evidence import is_a_row_of_beer, is_known, with_evidence
from nextpour.reading.menus.gone import says_gone, with_gone_marked
from nextpour.reading.menus.kinds import KINDS, kind_chances
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.lines import ILLEGIBLE, Line
from nextpour.reading.menus.listings import follow_listings
from nextpour.reading.menus.makers import settle_makers, share_makers
from nextpour.reading.menus.menu import HEADING, NO_DRINK, NOT_ON_OFFER, Skipped
from nextpour.reading.menus.network import Matrix, Weights
from nextpour.reading.menus.notices import Notice, apply_notices, as_notice
from nextpour.reading.menus.prices import (
    explain_numbers,
    explain_sizes,
    part_last_integers,
    with_usual_currency,
)
from nextpour.reading.menus.records import Record, gather, is_row
from nextpour.reading.menus.roles import GOODS, Layout, Role
from nextpour.reading.menus.run_on import part_styles, with_run_on_rows
from nextpour.reading.menus.words import HEADINGS, phrase
from nextpour.reading.values import tidy
from nextpour.text import shortened

_REASONS = {
    "wine": "wine",
    "spirit": "a spirit",
    "cocktail": "a cocktail",
    "soft": "a soft drink",
    "food": "food",
    "none": NO_DRINK,
}
_BLANK = f" \u200b\ufeff{ILLEGIBLE}"
_MOST_NOTICES = 50
_LONGEST_QUOTE = 300  # characters of a record's lines


class Reading:
    def __init__(self, lines: Sequence[Line], known: Known, weights: Weights) -> None:
        self._written = lines
        lines = with_run_on_rows(with_gone_marked(lines), known)
        self.lines, self.known, self.weights = lines, known, weights
        self.layout = Layout([line for line in lines if not is_row(line)], known.is_brewery)
        self.role_chances = self.layout.chances(weights)
        self._in_notices = in_notices(self.layout)
        self.roles = best_roles(self.layout, self.role_chances, self._in_notices)
        gathered = gather(lines, self.layout, self.roles, self.role_chances)
        part_styles(gathered.records, known)
        self._as_labelled = gathered.records
        followed = follow_listings(gathered.records, lines, known)
        self.records, self._origins = list(followed.values()), list(followed)
        self.headings = gathered.headings
        self.size_or_price: str | None = None  # a number that `offers` found could be either
        for heading in self.headings:  # "Hollow Oak - sold out" holds for all under it
            if lines[heading.line].gone and says_gone(text := self._written[heading.line].text):
                heading.text = text

    @cached_property
    def kind_chances(self) -> Matrix:
        if all(is_a_row_of_beer(record, self.lines[record.lines[0]]) for record in self.records):
            chances = np.eye(len(KINDS), dtype=np.float32)[[0] * len(self.records)]
        else:
            # The network was fitted on the labeller's cuts, and misjudges the lines near others.
            chances = kind_chances(self._as_labelled, self.weights)[self._origins]
        return with_evidence(chances, self.records, self.lines, self.known)

    def drink_count(self) -> int:
        return int((self.kind_chances[:, 0] >= 0.5).sum())

    def offers(self, site: str | None) -> tuple[list[Drink], list[Skipped]]:
        """The drinks on offer, and every other line with the reason why it is none."""
        chances = self.kind_chances
        reasons = {
            at: _REASONS[KINDS[1 + chances[at, 1:].argmax()]]
            for at in np.flatnonzero(chances[:, 0] < 0.5).tolist()
        }
        drinks = {at: record for at, record in enumerate(self.records) if at not in reasons}
        taken = list(drinks.values())
        part_last_integers(
            [r for r in taken if not (r.name[-1:].isdigit() and is_known(r, self.known))]
        )
        self.size_or_price = explain_sizes(taken)
        explain_numbers(
            taken,
            [self.records[at] for at, why in reasons.items() if why != NO_DRINK],
        )
        apply_notices(self._notices(), taken, self.headings)
        reasons |= {at: NOT_ON_OFFER for at, record in drinks.items() if not is_on_offer(record)}
        reasons |= dict.fromkeys(_mere_mentions(drinks), NO_DRINK)
        mark_alcohol_free(taken)
        settle_makers(taken, self.known)
        share_makers(taken, self.known)
        offered = _with_pours_joined({at: r for at, r in drinks.items() if at not in reasons})
        found = []
        for at, record in offered.items():
            legibility = self.lines[record.lines[0]].legibility
            confidence = round(float(chances[at, 0]) * min(1.0, 0.5 + 0.55 * legibility), 2)
            drink = as_drink(record, self._quoted(record), self.known, site)
            found.append(drink._replace(confidence=confidence))
        return [d for d in with_usual_currency(found) if d.name], self._skipped(reasons)

    def _notices(self) -> list[Notice]:
        found = (as_notice(line.text, at) for at, line in enumerate(self.lines))
        return list(filter(None, found))[:_MOST_NOTICES]

    def _quoted(self, record: Record) -> str:
        if record.in_table and self.lines[record.lines[0]].form != "text":
            return f"{record.brewery} {record.name or record.beer}"
        texts = [(self._written if record.is_gone else self.lines)[at].text for at in record.lines]
        return shortened(" | ".join(texts), _LONGEST_QUOTE)

    def _skipped(self, reasons: dict[int, str]) -> list[Skipped]:
        used = {number for record in self.records for number in record.lines}
        headings = {heading.line for heading in self.headings}
        skipped = [
            (number, line.text, HEADING if number in headings else NO_DRINK)
            for number, line in enumerate(self._written)
            if number not in used and not line.is_header and line.text.strip(_BLANK)
        ]
        skipped += [
            (self.records[at].lines[0], self._quoted(self.records[at]), why)
            for at, why in reasons.items()
        ]
        return [
            Skipped(tidy(shortened(text, _LONGEST_QUOTE)) or "", why)
            for _, text, why in sorted(skipped)
        ]

    def doubts(self) -> Matrix:
        """Signs that the reading is wrong, each as a share of the drinks found."""
        drink = self.kind_chances[:, 0]
        taken = [
            record for record, chance in zip(self.records, drink, strict=True) if chance >= 0.5
        ]
        count = max(len(taken), 1)
        strengths = [
            len({f.value for f in r.figures if f.kind == "abv" and f.text != "in prose"})
            for r in taken
        ]
        with_strength = np.mean(np.array(strengths or [0]) > 0)
        legibility = np.array([line.legibility for line in self.lines])
        signs = [
            float(np.minimum(drink, 1 - drink).sum()) / count,
            sum(1 - record.name_chance for record in taken) / count,
            sum(1 - record.brewery_chance for record in taken) / count,
            *(sign / count for sign in self._left_over(taken)),
            sum(strength > 1 for strength in strengths) / count,
            float(min(with_strength, 1 - with_strength)),
            sum(len(record.name.split()) > 7 for record in taken) / count,
            float(np.mean(np.maximum(0.97 - legibility, 0))),
            0.3 / count,
        ]
        return np.sqrt(np.clip(np.array(signs, np.float32), 0, 1))

    def _left_over(self, taken: list[Record]) -> tuple[float, float]:
        """Names that were nearly found among the drinks, and beers' words that are in no drink."""
        if not self.roles:
            return 0.0, 0.0
        layout, roles = self.layout, np.array(self.roles)
        near = {
            id(self.lines[min(at + step, len(self.lines) - 1)])
            for r in taken
            for at in r.lines
            for step in (-1, 0, 1)
        }
        among = np.array([id(line) in near for line in layout.lines])[layout.line_of]
        notices = self._in_notices
        among &= ~notices
        missed = float(self.role_chances[among & (roles != Role.NAME), Role.NAME].sum())
        is_unused = (roles == Role.OTHER) & ~notices
        unused = (layout.segments[at] for at in np.flatnonzero(is_unused))
        return missed, sum(
            any(f.kind == "abv" for f in s.figures) or "brand" in phrase(s.text[:140]).listed
            for s in unused
        )

    def is_unsure(self) -> bool:
        """Whether a tenth or more of the drinks may well be missed, extra or misread."""
        headings = ((h.text, self.lines[h.line]) for h in self.headings if h.line)
        if any(line.form == "text" and is_bare_sold_out(text, line) for text, line in headings):
            return True  # it may as well speak of the one drink above it
        return bool(self.doubts() @ self.weights["doubt.weight"] > self.weights["doubt.limit"])


def bare_names(lines: Sequence[Line], known: Known) -> list[Drink]:
    """A typed list in which nothing speaks for drinks, and nothing against: each is a guess."""
    names = [phrase(line.text) for line in lines if not phrase(line.text).only(*HEADINGS)]
    against = {*GOODS, "page", "page heading", "time"}
    if any(line.form != "text" for line in lines) or not all(
        name.text[:1].isalnum()
        and "/" not in name.text
        and len(name.words) < 7
        and against.isdisjoint(name.listed)
        and name.text[-1] not in ".!?"
        for name in names
    ):
        return []
    drinks = (as_drink(Record(name.text), name.text, known, None) for name in names)
    return [drink._replace(confidence=0.5) for drink in drinks]


def _mere_mentions(records: dict[int, Record]) -> list[int]:
    """Bare names, as in an index, of drinks that the menu lists in full elsewhere."""
    full = {name_key(r.name) for r in records.values() if r.figures}
    bare = {
        at: name_key(r.name)
        for at, r in records.items()
        if not (r.figures or r.in_table or r.description)
    }
    mentions = [at for at, name in bare.items() if name in full]
    return mentions if 2 * len(mentions) > len(bare) else []


def _with_pours_joined(records: dict[int, Record]) -> dict[int, Record]:
    """One drink where a menu gives each of its sizes a line."""
    joined = dict(records)
    for (_, record), (at, following) in reversed(list(pairwise(records.items()))):
        sizes = [{f.value for f in r.figures if f.kind == "size"} for r in (record, following)]
        same = all(sizes) and sizes[0].isdisjoint(sizes[1]) and record.heading is following.heading
        if same and _identity(record) == _identity(following):
            record.figures += joined.pop(at).figures
    return joined


def _identity(record: Record) -> tuple[str, ...]:
    words = phrase(record.name[:140])
    served = words.listed.get("served", ())
    name = " ".join(word for at, word in enumerate(words.words) if at not in served)
    return name_key(name), record.brewery, record.style
