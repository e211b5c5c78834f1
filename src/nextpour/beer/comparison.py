"""How far a menu's drink is from a known beer, as a penalty in points.

The two names' words are paired off. Each word left over adds points, by the part that it plays, and
an equal strength takes some away. A wrong match is worse than none.
"""

import re
from collections.abc import Container
from enum import IntEnum, auto
from functools import lru_cache
from itertools import takewhile
from math import inf, nan
from typing import NamedTuple

from rapidfuzz.distance import OSA

from nextpour.beer.drink import ALCOHOL_FREE, Drink
from nextpour.beer.names import COMPANY_WORDS, UNSAID, Naming, Words, is_common, stem
from nextpour.beer.styles import NO_ALCOHOL, place, style_words
from nextpour.beer.words import (
    BROAD,
    COLOUR,
    FILLER,
    FLAVOUR,
    ORIGIN,
    TYPOS_IN_NAMES,
    fold,
    lexicon,
    terms,
    weight,
    word_set,
)

MOST_PENALTY = 10
"""Past this, two descriptions are of two beers."""


class Role(IntEnum):
    BREWERY = auto()  # its maker's name
    FILLER = auto()  # ale, beer
    PRAISE = auto()  # premium, original
    SERVING = auto()  # cask, nitro
    STYLE = auto()  # stout
    QUALIFIER = auto()  # imperial, dark, Belgian
    VARIANT = auto()  # barrel-aged, cherry, alcohol-free
    YEAR = auto()
    NUMBER = auto()
    WORD = auto()  # any other: these tell a beer from other breweries' beers


_OF_STYLE = {Role.STYLE, Role.QUALIFIER, Role.VARIANT}
_NAMES_A_RANGE = {Role.BREWERY, Role.PRAISE}  # Sapporo Classic, Sapporo Premium
_TRIVIAL = {Role.BREWERY, Role.FILLER, Role.PRAISE, Role.SERVING, Role.YEAR}
_MAY_TELL = {Role.BREWERY, Role.WORD, Role.NUMBER, Role.YEAR}

# The penalty for a word that only one side has: where it describes the beer's style, and where not.
_LEFT_OFF = {
    Role.BREWERY: (0, 0),
    Role.FILLER: (1, 1),
    Role.PRAISE: (3, 3),
    Role.SERVING: (4, 4),
    Role.STYLE: (2, 8),
    Role.QUALIFIER: (2, 18),
    Role.VARIANT: (12, 26),
    Role.YEAR: (8, 8),
    Role.NUMBER: (26, 26),
    Role.WORD: (4, 24),
}
_ADDED = dict.fromkeys(Role, (inf, inf)) | {
    Role.BREWERY: (0, 0),
    Role.FILLER: (1, 1),
    Role.PRAISE: (6, 6),
    Role.SERVING: (2, 2),
    Role.STYLE: (3, 18),
    Role.QUALIFIER: (4, inf),
    Role.VARIANT: (16, inf),
    Role.WORD: (4, inf),
}
# The most that a whole part of a name adds by being left off.
_OTHER_NAME = 3  # Černý / Dark
_ASIDE = 7  # a series before a colon, or words in brackets
_SUBTITLE = 21  # what follows may be all that marks a variant
_SLIP, _SYNONYM, _INITIALS, _REORDERED = 5, 8, 6, 3
_SWAPPED = 16  # London Lager, London Stout
_QUALIFIER_ALONE = 11  # Punk IPA may not be Punk Double IPA
_PLAIN_NAME, _PLAINER_NAME = 6, 9  # for a name with no word of its own, and with no style either
_NOTHING_SHARED = 13  # "Blue Moon", for that brewery's Belgian White
_NO_BREWERY, _NO_BREWERY_SHORT_NAME = 3, 7
_DISTINCTIVE = 9  # letters, in a name that is not short
_DRIFT = 4  # the most that style and strength count against the very name and brewery
_SAME_STRENGTH, _EQUAL_ABV = -13, 0.05
_OTHER_STYLE = 14

_PRAISE = word_set(
    """premium original classic traditional organic trappist trappiste tradition genuine real finest
    bio naturtrub naturtrueb aecht"""
)
_SERVING = word_set(
    "nitro cask keg draught draft can cans bottle bottled handpull handpump conditioned vegan"
)
_OFFSHOOTS = word_set("alcohol-free radler gluten-free")
_MARKS_A_VARIANT = _OFFSHOOTS | word_set(
    "barrel-aged dry-hopped fresh-hop coffee chilli vegetable honey pumpkin smoked brett"
)
_SHORT = {"st": "saint", "sint": "saint", "mt": "mount", "dr": "doctor", "nr": "no", "number": "no"}
_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")  # TAP07
_YEAR = re.compile(r"19[89]\d|20[0-4]\d")
_NUMBERING = re.compile(r".*\d.*|[ivx]+")
_STRENGTH = re.compile(r"\([1-9][\d.,]* ?%[^)]*\)")
_SEPARATOR = re.compile(r"([()\[\]/:|]|\s[-–—]\s)")
_MARKS = {"(": "(", "[": "(", ")": ")", "]": ")", "/": "/"}
MARKS = word_set("( ) / :")
_NO_LETTERS = MARKS | UNSAID


class Token(NamedTuple):
    key: str  # equal for all spellings: "pils" and "pilsener" are "pilsner"
    spelled: str
    role: Role
    part: int


class Name(NamedTuple):
    """A name's words, and the mark that opens each of its parts."""

    tokens: tuple[Token, ...]
    marks: str
    letters: str


def marked_words(text: str) -> Words:
    """The folded words of `text`, and among them the MARKS that divide it into parts."""
    if "0" in text or "%" in text:
        text = NO_ALCOHOL.sub(" alcohol free ", _STRENGTH.sub("", text))
    pieces = _SEPARATOR.split(text)
    words = fold(pieces[0]).split()
    for mark, piece in zip(pieces[1::2], pieces[2::2], strict=True):
        words += [_MARKS.get(mark, ":"), *fold(piece).split()]
    return tuple(words)


def parse_name(words: Words, brewery: Words = ()) -> Name:
    """`brewery` has the words of its maker's name, which count for nothing in the beer's."""
    tokens, marks, own = [], " ", _brewery_within(words, brewery)
    for start, stop, meaning in terms(words, TYPOS_IN_NAMES):
        word, part = "".join(words[start:stop]), len(marks) - 1
        if word in MARKS:
            marks += word
        elif start in own:
            tokens.append(Token(stem(word), word, Role.BREWERY, part))
        elif word in _PRAISE:
            tokens.append(Token(word, word, Role.PRAISE, part))
        elif word in UNSAID and len(words) > 1:
            continue
        elif meaning and word not in _SERVING:
            keys = meaning[:1] if meaning[1:] == ("fruit",) else meaning
            tokens += [Token(key, word, _style_role(key, meaning), part) for key in keys]
        else:
            tokens.append(Token(_SHORT.get(word) or _ZEROS.sub("", word), word, _role(word), part))
    return Name(tuple(tokens), marks, "".join(w for w in words if w not in _NO_LETTERS))


def _brewery_within(words: Words, brewery: Words) -> range:
    """Where a name repeats its brewery's. Black Sheep's Black IPA does not."""
    stems = {*map(stem, brewery), "".join(brewery)}
    if not brewery or stems.isdisjoint(map(stem, words)):
        return range(0)
    for start, word in enumerate(words):
        if stem(word) in stems and word not in COMPANY_WORDS:
            stop = start + 1
            while stop < len(words) and stem(words[stop]) in stems:
                stop += 1
            run = words[start:stop]
            is_whole = len(run) > 1 or len(brewery) == 1 or len(word) > 6
            if (is_whole or (start == 0 and stem(word) == stem(brewery[0]))) and not is_common(run):
                return range(start, stop)
    return range(0)


def _style_role(key: str, meaning: Words) -> Role:
    if key in _MARKS_A_VARIANT or "fruit" in meaning or weight((key,)) == FLAVOUR:
        return Role.VARIANT
    if weight((key,)) >= BROAD and key != "dunkel":
        return Role.STYLE
    return Role.QUALIFIER if weight((key,)) > FILLER else Role.FILLER


def _role(word: str) -> Role:
    if word in _SERVING:
        return Role.SERVING
    if _NUMBERING.fullmatch(word):
        return Role.YEAR if _YEAR.fullmatch(word) else Role.NUMBER
    return Role.FILLER if word == "no" else Role.WORD


def penalty(ours: Name, theirs: Name, asked: Drink, known: Drink, brewery: Naming | None) -> float:
    """`brewery` is how well the menu names the known beer's maker. None if it names none."""
    gap = _strength_gap(asked, known)
    if gap > 2 and min(asked.abv or 0, known.abv or 0) <= ALCOHOL_FREE:
        return inf
    if asked.abv is None and _is_without_alcohol(asked.style, known):
        return inf
    facts = _strength_penalty(gap, brewery) + _style_penalty(asked.style, known.style, gap)
    if facts == inf and brewery is not Naming.WHOLE:
        return inf
    if ours.letters == theirs.letters and _numbers(ours) == _numbers(theirs):
        points, shared = 0.0, list(theirs.tokens)
    else:
        points, shared = _wording(ours, theirs, known.style or asked.style)
    if brewery is Naming.WHOLE:  # recipes drift, and sites file one beer differently
        return points + (min(facts, _DRIFT) if points <= 1 else facts)
    own = tuple(token.spelled for token in shared if token.role in _MAY_TELL)
    if brewery in (Naming.PART, Naming.HINT):
        return points + facts + _NOTHING_SHARED * (brewery is Naming.HINT and is_common(own))
    if all(token.role is Role.BREWERY for token in shared) and len(shared) < len(theirs.tokens):
        return inf  # "London" is not Gosnells of London
    if is_common(own):
        return inf
    is_short = len(own) == 1 and len(own[0]) < _DISTINCTIVE and brewery is None
    return points + facts + (_NO_BREWERY_SHORT_NAME if is_short else _NO_BREWERY)


def facts_agree(asked: Drink, known: Drink) -> bool:
    """Whether nothing in their strengths or styles tells two beers apart."""
    gap = _strength_gap(asked, known)
    return not gap >= _EQUAL_ABV and not _style_penalty(asked.style, known.style, gap)


def _is_without_alcohol(style: str | None, known: Drink) -> bool:
    """Whether the style is alcohol-free, and the known beer is far from that."""
    placed = place(style)
    return bool(placed and placed.abv <= ALCOHOL_FREE < (known.abv or 0) - 2)


def _strength_gap(asked: Drink, known: Drink) -> float:
    return nan if asked.abv is None or known.abv is None else abs(asked.abv - known.abv)


def _numbers(name: Name) -> list[str]:
    """'Hop Slam' is 'Hopslam', but 'Batch 2.0' is not 'Batch 20'."""
    return re.findall(r"\d+", " ".join(token.spelled for token in name.tokens))


def _strength_penalty(gap: float, brewery: Naming | None) -> float:
    if gap < _EQUAL_ABV:
        return _SAME_STRENGTH
    if gap > 0.45:
        return inf if gap > 1 or brewery in (None, Naming.KIN) else 6
    return 1 if gap > 0 else 0  # an unknown gap is NaN


def _style_penalty(asked: str | None, known: str | None, gap: float) -> float:
    ours, theirs = place(asked), place(known)
    if not ours or not theirs or ours in theirs.lineage or theirs in ours.lineage:
        return 0
    is_far = ours.family is not theirs.family or (not gap < 1 and abs(ours.abv - theirs.abv) > 1)
    return _OTHER_STYLE if is_far else 2


def _wording(ours: Name, theirs: Name, style: str | None) -> tuple[float, list[Token]]:
    """The penalty from the names alone, and the known name's words that the menu has too."""
    points, added, left_off = _pair_off(list(ours.tokens), list(theirs.tokens))
    described = _description(style)
    points += _added_penalty(ours, theirs, added, described)
    if points == inf:
        return inf, []
    shared = _without(theirs.tokens, left_off)
    points += _left_off_penalty(theirs, shared, left_off, described)
    more, fewer, both = ({token.role for token in side} for side in (added, left_off, shared))
    if (more & (_OF_STYLE | {Role.PRAISE}) and fewer & _OF_STYLE) or more & fewer & _NAMES_A_RANGE:
        points += _SWAPPED
    is_named_for_brewery = Role.BREWERY in fewer | both and fewer | more <= _TRIVIAL
    if both <= {Role.BREWERY, Role.FILLER}:
        is_named_for_brewery |= fewer | both == {Role.BREWERY}  # Beck's, as "Beck's Pils"
        points += _NOTHING_SHARED * (not is_named_for_brewery)
    elif both.isdisjoint((Role.WORD, Role.NUMBER)) and not fewer | more <= _TRIVIAL:
        points += _PLAIN_NAME if Role.STYLE in both else _PLAINER_NAME
    return points, shared


def _added_penalty(
    ours: Name, theirs: Name, added: list[Token], described: Container[str]
) -> float:
    if not added:
        return 0
    keys = {token.key for token in theirs.tokens}
    added = [token for token in added if not (token.part and token.key in keys)]  # said twice
    has_own_word = any(token.role is Role.WORD for token in theirs.tokens)
    parts = [0.0] * len(ours.marks)
    for token in added:
        is_origin = token.role is Role.QUALIFIER and weight((token.key,)) == ORIGIN
        fits = token.key in described or (is_origin and has_own_word)
        is_double = token.key == "imperial" and token is ours.tokens[0]  # Double Night Ferry
        parts[token.part] += max(_ADDED[token.role][not fits], _QUALIFIER_ALONE * is_double)
    has_other_names = set(ours.marks) == {" ", "/"} and min(parts) <= 1 and _marks_no_variant(added)
    return min(sum(parts), _OTHER_NAME if has_other_names else inf)


def _left_off_penalty(
    name: Name, shared: list[Token], left_off: list[Token], described: Container[str]
) -> float:
    # A whole style may go unsaid from a name's end, whatever the beer is filed under. But a word
    # left out before those that are said, or from a style that is, may be what marks a variant.
    said = [token for token in shared if token.role is not Role.BREWERY]
    styled = {token.part for token in said if token.role is Role.STYLE or token.key == "ale"}
    unstyled = {token.part for token in left_off if token.role is Role.STYLE or token.key == "ale"}
    before = set(takewhile(lambda token: token not in said, name.tokens))
    parts = [0.0] * len(name.marks)
    for token in left_off:
        points = _LEFT_OFF[token.role][token.key not in described]
        is_first = token in before and bool(said) and said[0].part == token.part
        if token.role is Role.QUALIFIER and weight((token.key,)) > ORIGIN:
            if token.part in styled and token.key in ("dark", "dunkel"):
                points = _LEFT_OFF[Role.VARIANT][1]
            elif token.part in styled or is_first:
                points = max(points, _QUALIFIER_ALONE)
            elif token.part in unstyled:
                points = min(points, _LEFT_OFF[Role.STYLE][1])
        elif token.role is Role.QUALIFIER and token.part in unstyled:
            points = min(points, _LEFT_OFF[Role.STYLE][1])
        elif token.role is Role.STYLE and is_first and not styled:
            points = max(points, _QUALIFIER_ALONE)  # Tripel LeFort
        elif token.key in _OFFSHOOTS:
            points = _LEFT_OFF[Role.VARIANT][1]
        parts[token.part] += points
    if len(parts) == 1:
        return parts[0]
    mains = {token.part for token in shared if token.role not in (Role.FILLER, Role.BREWERY)}
    totals = (
        sum(min(points, _most(name, at, main, shared)) for at, points in enumerate(parts) if points)
        for main in mains
    )
    return min(totals, default=sum(parts))


def _most(name: Name, part: int, main: int, shared: list[Token]) -> float:
    """The most points that `part` adds, for a menu that gives the `main` part."""
    if part == main:
        return inf
    unsaid = _without(tuple(token for token in name.tokens if token.part == part), shared)
    is_plain = _marks_no_variant(unsaid)
    if abs(part - main) == 1 and name.marks[max(part, main)] == "/" and is_plain:
        return _OTHER_NAME
    own = {token.part for token in shared if token.role is Role.WORD}
    if part in own:
        return inf
    if part < main:
        return _ASIDE if main in own else _SUBTITLE
    if not is_plain:
        return _LEFT_OFF[Role.VARIANT][1]
    return _ASIDE if name.marks[part] == "(" else _SUBTITLE


def _marks_no_variant(tokens: list[Token]) -> bool:
    return not any(token.role in (Role.VARIANT, Role.NUMBER) for token in tokens)


def _without(tokens: tuple[Token, ...], others: list[Token]) -> list[Token]:
    return [token for token in tokens if not any(token is other for other in others)]


@lru_cache(1024)
def _description(style: str | None) -> frozenset[str]:
    """The words that a name could use for this style."""
    if (placed := place(style)) is None:
        return frozenset(word for word, heft in lexicon().weights.items() if heft >= COLOUR)
    spellings = (words for node in placed.lineage for words in node.spellings if len(words) < 3)
    others = frozenset().union(*spellings) - _MARKS_A_VARIANT - {"golden", "blonde", "double"}
    return style_words(style).union(others, *(node.words for node in placed.lineage))


def _pair_off(ours: list[Token], theirs: list[Token]) -> tuple[float, list[Token], list[Token]]:
    """The penalty for pairing words that differ a little, and each side's words that are left."""
    points, added, order = 0.0, [], []
    places = {id(token): at for at, token in enumerate(theirs)}
    for token in ours:
        other = next((t for t in theirs if token.key == t.key or token.spelled == t.spelled), None)
        if other is None:
            added.append(token)
            continue
        theirs.remove(other)
        order += [places[id(other)]] * (other.role is Role.WORD)
        points += _SYNONYM * _are_synonyms(token, other)
    points += _REORDERED * (order != sorted(order))
    for side, others in ((added, theirs), (theirs, added)):
        for token in list(side):
            if others and (found := _written_out(token, others)):
                side.remove(token)
                others[found[1]] = []
                points += found[0]
    return points, added, theirs


def _are_synonyms(one: Token, other: Token) -> bool:
    """'Mocha' and 'Espresso' may be two beers, where 'Choc' and 'Chocolate' are one."""
    short, long = sorted((one.spelled, other.spelled), key=len)
    is_shorthand = len(short) < 4 or short[:3] == long[:3] or short.endswith("pa")
    return not is_shorthand and one.key != "imperial"


def _written_out(token: Token, others: list[Token]) -> tuple[float, slice] | None:
    """Which of `others` are `token` with spaces in it, with one slip, or in full."""
    word = token.spelled
    for at, other in enumerate(others):
        if word[0] != other.spelled[0]:
            continue
        for stop in range(at + 2, min(at + 3, len(others)) + 1):
            if word == "".join(t.spelled for t in others[at:stop]) and not word.isdigit():
                return 0, slice(at, stop)
        if _is_slip(word, other.spelled):
            return _SLIP, slice(at, at + 1)
        run = slice(at, at + len(word))
        if len(word) > 2 and word == "".join(t.spelled[0] for t in others[run]):
            return _INITIALS, run
    return None


def _is_slip(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    if OSA.distance(short, long) > 1 or _NUMBERING.fullmatch(one) or _NUMBERING.fullmatch(other):
        return False
    if short in lexicon().meanings and long in lexicon().meanings:
        return False
    # Short words that differ in a letter are other words: Hop Bomb, Hop Boom.
    if len(short) < 6 and len(short) == len(long):
        return len(short) > 2 and sorted(short) == sorted(long)
    return len(long) > 4 or (long == short + "s" and len(short) > 2)
