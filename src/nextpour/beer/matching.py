"""Finding a drink among known beers: a drinker's history, or a model's catalogue.

A listing is divided into a maker and a name in each way that fits. Indexes give a few candidates
for each of these readings, and `comparison.penalty` scores them.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import chain, takewhile
from math import inf
from typing import NamedTuple

import numpy as np
import polars as pl
from rapidfuzz.fuzz import partial_ratio

from nextpour.arrays import Array, Floats, Ints
from nextpour.beer import datafile
from nextpour.beer.comparison import (
    MARKS,
    MOST_PENALTY,
    Name,
    Role,
    facts_agree,
    marked_words,
    parse_name,
    penalty,
)
from nextpour.beer.drink import Drink
from nextpour.beer.lookup import ByText, EachRow, Texts, index, memoized, pack_indexes
from nextpour.beer.names import (
    BREWERY_WORDS,
    COMPANY_WORDS,
    LONGEST_BREWERY,
    Breweries,
    Naming,
    Words,
    brewery_key,
    is_common,
    is_generic,
    name_key,
)
from nextpour.beer.search import Search
from nextpour.beer.words import CACHED, fold, fold_each, lexicon, meanings_of, word_set
from nextpour.storage import Stored, prefixed

NO_MATCH = -1
COLUMNS = Drink._fields[:5]

_TOO_CLOSE = 2  # points of penalty between two beers that cannot be told apart
_SURE = 3  # points of penalty at which no other reading is tried
_FEW = 4  # candidates that are quicker to compare than to narrow down
_MANY = 6  # beers of one brewery, that are too many to compare with a bare style
_TOO_COMMON = 60  # beers whose names share all the words: no name like that is telling
_LONGEST = 200  # characters of a name that are read
_LAST_LETTER = "\U0010ffff"
_JOINTS = word_set("/ x and vs feat")  # between the breweries of a collaboration
_JOINT = re.compile(r"[/+×,&]|\s(?:x|and|vs\.?|with|feat\.?)\s", re.IGNORECASE)
_PARTNER = re.compile(
    r"[(\[](?:(?:in |a )?collab\w*|w/|x\s|feat\b)([^)\]]*)[)\]]|[(\[]([^)\]]*)\scollab\w*[)\]]",
    re.IGNORECASE,
)
_VINTAGE = re.compile(r" (?:19|20)\d\d$")
_AFTER_BREWERY = (COMPANY_WORDS - {"and"}) | {":", ")"}


class _Reading(NamedTuple):
    """A listing as a beer's name, and who may have made it."""

    words: Words
    makers: dict[str, Naming] | None = None  # None for anyone. Empty for beers that name no maker
    brand: Words = ()  # what the known beer's name must start with


def drinks_of(frame: pl.DataFrame) -> list[Drink]:
    """A frame's beers as records. It needs `beer`, `name`, `brewery`, `style` and `abv`."""
    return list(map(Drink, *(frame[column].to_list() for column in COLUMNS)))


class Matcher:
    """Known beers, a row each. Every index is built when it is first needed, unless `stored`.

    `row_of_id` spares it an index of the ids.
    """

    def __init__(
        self,
        known: pl.DataFrame,
        site: str | None = None,
        stored: Stored | None = None,
        row_of_id: Callable[[str], int] | None = None,
    ) -> None:
        self.site, self.stored, self.row_count = site, stored, known.height
        self._row_of_id = row_of_id
        self._known = known.select(COLUMNS)
        self._columns = self._known.to_dict()
        # A server keeps many histories and one catalogue, so small matchers remember less.
        self.remembered = max(1024, min(8 * known.height, CACHED))
        self._by_name = memoized(self, Matcher._find_by_name, self.remembered)
        self._brewery_by_name = memoized(self, Matcher._find_brewery, self.remembered)
        self._makers = memoized(self, Matcher._find_makers, self.remembered)
        self._rows: dict[int, Drink] = {}
        self._names: dict[int, Name] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return Matcher, (self._known, self.site)

    def __getitem__(self, row: int) -> Drink:
        if row not in self._rows:
            self._rows[row] = Drink(*(column.item(row) for column in self._columns.values()))
        return self._rows[row]

    def index_arrays(self) -> dict[str, Array]:
        """What a matcher of the same beers can take as `stored`."""
        return pack_indexes(self) | prefixed("breweries", pack_indexes(self.breweries))

    def match(self, drinks: pl.DataFrame | Sequence[Drink], site: str | None = None) -> Ints:
        """`find` for each drink."""
        records = drinks_of(drinks) if isinstance(drinks, pl.DataFrame) else drinks
        found = np.empty(len(records), np.int32)
        # In the order of a stored index, each of whose pieces is then read once.
        for at in sorted(range(len(records)), key=lambda at: records[at].brewery or ""):
            found[at] = self.find(records[at], site)
        return found

    def find(self, drink: Drink, site: str | None = None) -> int:
        """The row of this very beer, or NO_MATCH. `site` says whose id `drink.beer` is."""
        ids_compare = drink.beer is not None and site == self.site
        if ids_compare:
            row = (self._row_of_id or self._own_row_of_id)(drink.beer or "")
            if row != NO_MATCH and (site or _could_be(drink, self[row])):
                return row
        row = self._named(drink)
        has_other_id = ids_compare and site and row != NO_MATCH and self[row].beer is not None
        return NO_MATCH if has_other_id else row

    def named_within(self, words: Words) -> list[Drink]:
        """The beers whose brewery is among `words`, and their name's letters too. Longest first."""
        makers = dict.fromkeys(self.breweries.leading(words[at:])[1] for at in range(len(words)))
        said, letters = "".join(words).replace(" ", ""), self._letters
        theirs = (row for maker in filter(None, makers) for row in self._rows_by_brewery[maker])
        rows = [row for row in theirs if letters[row] in said]
        return [self[row] for row in sorted(rows, key=lambda row: -len(letters[row]))]

    def rows_saying(self, word: str) -> list[int]:
        """The beers that have this among the `label_words` of their names."""
        return [*self._rows_with(word), *self._rows_by_meaning.get(word, ())]

    def known_brewery(self, text: str | None) -> str | None:
        """The spelling here of the brewery that `text` names."""
        return self.breweries.find(text) if text else None

    def brewery_of(self, drink: Drink) -> str | None:
        """The spelling here of the drink's brewery, or of one of a collaboration's.

        It may be given apart, start the name, go by a brand, or be known from the beer itself.
        """
        return self._brewery_by_name(drink)

    def search(
        self, words: str, top: int = 10, popularity: Floats | Ints | None = None
    ) -> list[int]:
        """Rows whose brewery and name hold these words or their beginnings, best first."""
        return self._search.best(words, top, popularity)

    @cached_property
    def styles(self) -> frozenset[str]:
        """The styles here, as they are spelled."""
        return frozenset(_distinct(self._columns["style"]))

    @cached_property
    def breweries(self) -> Breweries:
        stored = self.stored and self.stored.section("breweries")
        return Breweries(partial(_distinct, self._columns["brewery"]), self.remembered, stored)

    def _own_row_of_id(self, beer: str) -> int:
        return self._by_id.get(beer, NO_MATCH)

    def _find_brewery(self, drink: Drink) -> str | None:
        if named := self.known_brewery(drink.brewery):
            return named
        row = self._named(drink)
        if row != NO_MATCH and (maker := self[row].brewery):
            return self.breweries.spelling[maker]
        words = _listing(drink.name or "")
        if drink.brewery:
            offers = [self._makers(drink.brewery)]
        else:
            offers = [makers or {} for _, makers, _ in self._run_in(words)]
        least = Naming.HINT if drink.brewery else Naming.PART
        found = [(naming, name) for makers in offers for name, naming in makers.items()]
        naming, name = max(found, key=lambda pair: pair[0], default=(Naming.KIN, ""))
        return name if naming >= least else self._owner_of_brand(drink.brewery, words)

    def _named(self, drink: Drink) -> int:
        row = self._by_name(*drink[1:5]) if drink.name else NO_MATCH
        if row == NO_MATCH and drink.name and drink.brewery and drink.line:
            # Split at its joint, "A / B Night Ferry" leaves the partner in the beer's name.
            for whole in (f"{drink.brewery} {joint} {drink.name}" for joint in "/x&"):
                if whole in drink.line:
                    return self._by_name(whole, None, drink.style, drink.abv)
        return row

    def _find_by_name(
        self, name: str, brewery: str | None, style: str | None, abv: float | None
    ) -> int:
        """The beer with the lowest penalty, unless another is as likely."""
        asked, penalties = Drink(None, name, brewery, style, abv), dict[int, float]()
        if (row := self._copied(name, brewery)) != NO_MATCH and facts_agree(asked, self[row]):
            return row
        for reading in self._readings(name, brewery):
            if (row := self._verbatim(reading)) != NO_MATCH and facts_agree(asked, self[row]):
                return row
            for ours, row, naming in self._candidates(reading):
                if self[row].name:
                    points = penalty(ours, self._name(row), asked, self[row], naming)
                    penalties[row] = min(points, penalties.get(row, inf))
            if reading.makers and min(penalties.values(), default=inf) <= _SURE:
                break
        best = min(penalties, key=lambda row: (penalties[row], row), default=NO_MATCH)
        if best == NO_MATCH or penalties[best] > MOST_PENALTY:
            return NO_MATCH
        rivals = [self[row] for row in penalties if penalties[row] < penalties[best] + _TOO_CLOSE]
        if len(rivals) == 1:
            return best
        # A beer that is listed twice is no rival to itself, nor are its vintages.
        beers = {(brewery_key(d.brewery), _VINTAGE.sub("", name_key(d.name))) for d in rivals}
        return best if len(beers) == 1 else NO_MATCH

    def _copied(self, name: str, brewery: str | None) -> int:
        """The one beer with this very name and brewery, as in a history from the same site."""
        if (maker := self.breweries.spelling.get(brewery or "")) is None:
            return NO_MATCH
        letters, joined = self._letters, fold(name).replace(" ", "")
        rows = [row for row in self._rows_by_brewery[maker] if letters[row] == joined]
        return rows[0] if len(rows) == 1 and self[rows[0]].name == name else NO_MATCH

    def _verbatim(self, reading: _Reading) -> int:
        """The one beer of just these words from a maker named in full. Most listings are so."""
        words, makers, _ = reading
        if not makers or len(makers) > 1:
            return NO_MATCH
        ((maker, naming),) = makers.items()
        if naming is not Naming.WHOLE:
            return NO_MATCH
        said, letters = [word for word in words if word not in MARKS], self._letters
        joined = "".join(said)
        rows = [row for row in self._rows_by_brewery[maker] if letters[row] == joined]
        return rows[0] if len(rows) == 1 and self._folded[rows[0]].split() == said else NO_MATCH

    def _readings(self, name: str, brewery: str | None) -> Iterator[_Reading]:
        words = _listing(name)
        if not brewery:
            yield from self._run_in(words)
            yield _Reading(words)
            if not self._makerless_words.isdisjoint(words):
                yield from (_Reading(rest, {}) for rest in _after_maker(words) if len(rest) > 1)
            return
        partners = ["".join(found) for found in _PARTNER.findall(name[:_LONGEST])]
        makers = self._makers(" / ".join([brewery, *partners]))
        if makers:
            yield _Reading(words, makers)
        if not self._makerless_words.isdisjoint(words):
            yield _Reading(words, {})
        # What a menu calls the brewery may be a brand that starts the name, or that brand's owner.
        brand = tuple(brewery_key(brewery).split())
        if brand:
            yield _Reading(words if words[: len(brand)] == brand else brand + words, None, brand)
        count, leading = self.breweries.leading(words)
        if leading and not makers:
            yield _Reading(words[count:], {leading: Naming.HINT})

    def _find_makers(self, brewery: str) -> dict[str, Naming]:
        """The breweries that a menu's own field for them could mean."""
        said = tuple(fold(brewery[:_LONGEST]).split())
        makers = dict.fromkeys(self.breweries.held_in(said), Naming.KIN)
        makers |= self.breweries.named_by(said)
        if (
            Naming.WHOLE not in makers.values()
            and len(partners := _JOINT.split(brewery[:_LONGEST])) > 1
        ):
            for partner in partners:
                for name, naming in self.breweries.named_by(tuple(fold(partner).split())).items():
                    makers[name] = max(naming, makers.get(name, naming))
        return makers

    def _run_in(self, words: Words) -> Iterator[_Reading]:
        """The readings in which the words start or end with a brewery, perhaps with a partner.

        The longest name of a brewery comes first: Stone & Wood, before Stone.
        """
        joints = [at for at, word in enumerate(words[:LONGEST_BREWERY]) if at and word in _JOINTS]
        for first in (0, *(at + 1 for at in joints)):
            for rest, makers in reversed(list(self._after_brewery(words[first:]))):
                if first and Naming.WHOLE not in makers.values():
                    continue
                yield _Reading(rest, makers)
                if rest and rest[0] in _JOINTS:
                    partners = dict.fromkeys(makers, Naming.KIN)
                    yield from (_Reading(name, partners) for name in _after_maker(rest[1:]))
        for at in range(1, len(words) - 1):
            if words[at] in ("by", "from", "(", ":", "/"):
                said = tuple(word for word in words[at + 1 :] if word not in MARKS)
                if makers := self.breweries.named_by(said):
                    yield _Reading(words[:at], makers)

    def _after_brewery(self, words: Words) -> Iterator[tuple[Words, dict[str, Naming]]]:
        """For each brewery that the first words could name: the words after it."""
        said: Words = ()
        misses = 0
        for count, word in enumerate(words[:LONGEST_BREWERY], 1):
            if word in MARKS or word in COMPANY_WORDS:
                continue
            said += (word,)
            if makers := self.breweries.named_by(said):
                rest = words[count:]
                # Of "Oakham Ales Ale Trail", any number of company words may be the brewery's.
                more = len(list(takewhile(_AFTER_BREWERY.__contains__, rest)))
                yield from ((rest[skip:], makers) for skip in range(more + 1))
            elif (misses := misses + 1) == 2:
                return

    def _candidates(self, reading: _Reading) -> Iterator[tuple[Name, int, Naming | None]]:
        """The beers worth comparing, each with the name asked for and how its maker is named."""
        words, makers, brand = reading
        if makers:
            for maker, naming in makers.items():
                if naming is Naming.KIN and is_common(words):
                    continue
                ours = parse_name(words, tuple(self.breweries.words[maker]))
                rows = self._resembling(ours, self._rows_by_brewery[maker])
                yield from ((ours, row, naming) for row in rows)
        elif not brand:
            ours = parse_name(words)
            shared = self._resembling(ours, self._sharing_words(ours))
            yield from ((ours, r, None) for r in shared if makers is None or not self[r].brewery)
        elif rows := self._starting_with(brand):
            ours, alike = parse_name(words), self._resembling(parse_name(words[len(brand) :]), rows)
            yield from ((ours, row, None) for row in alike if len(alike) <= _TOO_COMMON)

    def _resembling(self, name: Name, rows: Collection[int]) -> Collection[int]:
        """Those of the beers whose letters could hold the name. It saves comparing the others."""
        letters = self._letters
        own = [t.spelled for t in name.tokens if t.role is Role.WORD and t.key == t.spelled]
        own = own[:1] if "/" in name.marks else own  # the rest may be another name
        if not own:
            if len(rows) < _MANY:
                return rows
            for token in sorted(name.tokens, key=lambda token: token.role is not Role.STYLE):
                if token.role in (Role.STYLE, Role.QUALIFIER, Role.VARIANT, Role.NUMBER):
                    wanted = _any_spelling(token.key)
                    rows = [row for row in rows if wanted.search(letters[row])] or rows
            return rows if len(rows) < _TOO_COMMON else ()
        word = max(own, key=len)
        # One slip leaves half of a word whole.
        start, end = word[: len(word) // 2], word[len(word) // 2 + 1 :]
        near = [row for row in rows if start in letters[row] or end in letters[row]]
        if found := [row for row in near if _holds(letters[row], own)]:
            return found
        if len(own) == 1 and 2 < len(word) < 6:  # initials, perhaps
            rows = [row for row in rows if letters[row].startswith(word[0])]
            return [r for r in rows if word in "".join([w[0] for w in self._folded[r].split()])]
        initials = "".join([token.spelled[0] for token in name.tokens[:3]])
        return [row for row in rows if letters[row].startswith(initials)] if initials[2:] else ()

    def _sharing_words(self, name: Name) -> Collection[int]:
        """Beers whose names share the rarest words. One word that none has may be a slip."""
        if is_common(tuple(token.spelled for token in name.tokens)):
            return ()
        own = [t.spelled for t in name.tokens if t.role in (Role.WORD, Role.NUMBER, Role.YEAR)]
        found = sorted(filter(None, map(self._rows_with, own)), key=len)
        if len(found) < len(own) - 1:
            return self._rows_with(name.letters)
        rows = set(found[0] if found else ())
        others = (self._rows_with(t.spelled) for t in name.tokens if t.spelled not in own)
        for more in chain(found[1:], others):
            if len(rows) <= _FEW:
                break
            rows = rows.intersection(more) or rows
        return rows if len(rows) <= _TOO_COMMON else ()

    def _owner_of_brand(self, brewery: str | None, words: Words) -> str | None:
        """The one brewery whose beers' names start as this does: Kozel Dark, Kozel Premium."""
        brand = tuple(fold(brewery).split()) if brewery else words[:1]
        if not brand or is_common(brand) or not BREWERY_WORDS.isdisjoint(brand):
            return None
        rows = self._starting_with(brand)
        owners = {self.breweries.spelling.get(self[row].brewery or "") for row in rows}
        if len(owners) != 1:
            return None
        # Any word can start a name. A brand starts several that are otherwise mere styles.
        styled = sum(is_generic(self._folded[row].partition(brand[-1])[2]) for row in rows)
        is_brand = styled > 1 or (brewery and len(rows) + styled > 1)
        is_known = Naming.WHOLE in classics().breweries.named_by(brand).values()
        return owners.pop() if is_brand or is_known else None

    def _starting_with(self, brand: Words) -> list[int]:
        start, order, letters = "".join(brand), self._alphabetical, self._letters.__getitem__
        first, last = (
            bisect_left(order, end, key=letters) for end in (start, start + _LAST_LETTER)
        )
        rows = order[first:last].tolist()
        return [row for row in rows if self._folded[row].split()[:1] == [brand[0]]]

    def _name(self, row: int) -> Name:
        if row not in self._names:
            known = self[row]
            maker = self.breweries.words.get(known.brewery or "", ())
            self._names[row] = parse_name(_listing(known.name or ""), tuple(maker))
        return self._names[row]

    def _rows_with(self, word: str) -> list[int]:
        return self._rows_by_word.get(word, [])

    def _texts(self, name: str) -> list[str]:
        return self._columns[name].cast(pl.String).fill_null("").to_list()

    @index(Texts)
    def _folded(self) -> Sequence[str]:
        return fold_each(self._texts("name"))

    @index(Texts)
    def _letters(self) -> Sequence[str]:
        return [name.replace(" ", "") for name in self._folded]

    @index(ByText(int, list))
    def _rows_by_word(self) -> Mapping[str, list[int]]:
        found = defaultdict(list)
        for row, name in enumerate(self._folded):
            for word in name.split():
                found[word].append(row)
        return dict(found)

    @index(ByText(int, list))
    def _rows_by_meaning(self) -> Mapping[str, list[int]]:
        """By the standard words of styles, where a name spells them otherwise."""
        found = defaultdict(list)
        for row, name in enumerate(self._folded):
            for word in meanings_of(words := name.split()):
                if word not in words:
                    found[word].append(row)
        return dict(found)

    @index(ByText(int, list))
    def _rows_by_brewery(self) -> Mapping[str, list[int]]:
        found, spelling = defaultdict(list), self.breweries.spelling
        for row, name in enumerate(self._texts("brewery")):
            found[spelling.get(name, "")].append(row)
        return dict(found)

    @index(EachRow)
    def _alphabetical(self) -> Ints:
        return pl.Series(self._letters, dtype=pl.String).arg_sort().to_numpy()

    @cached_property
    def _makerless_words(self) -> set[str]:
        """The words, other than a style's, of the beers that name no brewery."""
        names = " ".join([self._folded[row] for row in self._rows_by_brewery.get("", ())])
        return set(names.split()).difference(lexicon().meanings)

    @cached_property
    def _search(self) -> Search:
        return Search(self._texts("name"), self._texts("brewery"))

    @cached_property
    def _by_id(self) -> dict[str | None, int]:
        ids = self._columns["beer"].to_list()
        return dict(zip(reversed(ids), reversed(range(len(ids))), strict=True))


def _distinct(column: pl.Series) -> list[str]:
    return list(filter(None, column.unique(maintain_order=True).to_list()))


def _listing(name: str) -> Words:
    """A name's words and marks, less any note of a collaboration."""
    return marked_words(_PARTNER.sub("", name[:_LONGEST])) or (name.strip() or "?",)


@lru_cache(1024)
def _any_spelling(word: str) -> re.Pattern[str]:
    """Finds `word` among a name's letters, however it is spelled."""
    found = [spelled for spelled, meaning in lexicon().meanings.items() if word in meaning]
    return re.compile("|".join(re.escape(text.replace(" ", "")) for text in (word, *found)))


def _holds(letters: str, words: list[str]) -> bool:
    """Whether `letters` have all the words, but for a slip in one."""
    missing = [word for word in words if word not in letters]
    if len(missing) != 1:
        return not missing
    least = max(74, 99 - 100 / len(missing[0]))  # % of its letters
    return bool(partial_ratio(missing[0], letters, score_cutoff=least))


def _after_maker(words: Words) -> Iterator[Words]:
    """What would be left if the first words were an unknown brewery's name."""
    telling = 0
    for count, word in enumerate(words[:-1], 1):
        telling += word not in COMPANY_WORDS
        if telling > 3:
            return
        # Not "Double | Slack Water", nor "Son of | Slack Water".
        marks_variant = word in lexicon().meanings or word == "of" or word.isdigit()
        if word in COMPANY_WORDS or not marks_variant:
            yield words[count:]


def names_agree(drink: Drink, known: Drink) -> bool | None:
    """None unless each has a name besides its id."""
    if drink.name in (None, drink.beer) or known.name in (None, known.beer):
        return None
    return name_key(drink.name) == name_key(known.name)


def _could_be(drink: Drink, known: Drink) -> bool:
    """Whether equal ids mean one beer, where neither side says whose ids they are."""
    if (agree := names_agree(drink, known)) is not None:
        return agree
    if known.name != known.beer:
        return True
    # The id is only a name, and is trusted no further than a name is.
    other_brewery = drink.brewery and brewery_key(drink.brewery) != brewery_key(known.brewery)
    return not other_brewery and not is_generic(known.name)


@cache
def classics() -> Matcher:
    """Breweries and beers so well known that menus give only their names."""
    parts = datafile.sections(datafile.DATA / "classics.txt")
    drinks = [Drink(brewery=name) for name in datafile.items(",".join(parts["breweries"]))]
    for line in parts["beers"]:
        brewery, names, style, abv = (cell.strip() for cell in line.split("|"))
        drinks += [Drink(None, name, brewery, style, float(abv)) for name in datafile.items(names)]
    return Matcher(pl.DataFrame(dict(zip(COLUMNS, zip(*drinks, strict=True), strict=False))))
