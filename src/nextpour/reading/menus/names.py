"""Where the brewery and the style are in a run of words, when nothing sets them apart."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from nextpour.beer.names import BREWERY_WORDS, COMPANY_WORDS
from nextpour.beer.styles import place
from nextpour.beer.words import BROAD, CACHED, COLOUR, DRINK, FILLER, STYLE, word_set
from nextpour.reading.menus.words import Phrase, Term, phrase

EDGES = " -–—,;:|/"  # what may stand between a name and its neighbours
_JOINING = ("and", "with", "w", "de", "style", "other")
_LONGEST = 7  # words
_OPENER = re.compile("brouwerij|brasserie|brauerei|birrificio|cerve[cjs]|browar$|pivovar")
_COMPOUND = re.compile(r"\w{3}(?:brauerei|brouwerij|bryggeri|bryggeriet|brygg?hus|brau)$")
_PARTICLES = word_set("de du des d la le les het t van den der di del st sint saint zum")
_FIRM = word_set("co company inc ltd llc works project gmbh")
_TRADE = word_set("beer brew cider ale ales mead")


@lru_cache(CACHED)
def style_at_end(text: str) -> int | None:
    """Where the style starts that `text` ends in, as in 'Old Rasputin Imperial Stout'."""
    return _style_start(text, phrase(text).terms)


@lru_cache(CACHED)
def style_within(text: str | None) -> str | None:
    """The style that a name or a sentence mentions: at its end, or else its first plain one."""
    if not text:
        return None
    if (start := style_at_end(text)) is not None:
        return _unpunctuated(text[start:])
    terms = phrase(text).terms
    for stop in (at + 1 for at, term in enumerate(terms) if term.is_noun):
        run = takewhile(lambda at: _goes_on(text, terms, at), range(stop, len(terms)))
        if any(terms[at].is_noun for at in run):  # "Sour Cherry Ale"
            continue
        if (start := _style_start(text, terms[:stop])) is not None:
            return _unpunctuated(text[start : terms[stop - 1].stop])
    return None


def _goes_on(text: str, terms: Sequence[Term], position: int) -> bool:
    meaning = terms[position].meaning
    return bool(meaning) and meaning[0] not in _JOINING and _gap(text, terms, position) == " "


def is_style(found: Phrase) -> bool:
    """Whether it is a style and nothing more. 'Pale Ale American IPA' has a name as well."""
    text = found.text
    if not found.terms or not all(term.meaning for term in found.terms):
        return False
    if found.terms[-1].weight < COLOUR and not found.terms[-1].is_noun:  # "Stout with Vanilla"
        return found.has_noun and place(text) is not None
    return style_at_end(text) == found.terms[0].start


def _unpunctuated(text: str) -> str:
    return text.strip(" !.\"'”" if "(" in text else " !.\"'”)")


def _gap(text: str, terms: Sequence[Term], position: int) -> str:
    return text[terms[position - 1].stop : terms[position].start]


def _style_start(text: str, terms: Sequence[Term]) -> int | None:
    """Gather terms from the right, until one is no style word or belongs to the beer's name."""
    if not terms or not (terms[-1].is_noun or terms[-1].weight >= COLOUR):
        return None
    first = len(terms) - 1
    while first and _extends(terms[first - 1], _gap(text, terms, first), terms[first:]):
        first -= 1
    while terms[first].meaning[0] in _JOINING:
        first += 1
    return terms[first].start if place(text[terms[first].start : terms[-1].stop]) else None


def _extends(term: Term, gap: str, taken: Sequence[Term]) -> bool:
    if not term.meaning or gap.strip(" -/()") or len(taken) > 9:
        return False
    if "/" in gap or "(" in gap:
        return True
    # Of "Saison / Farmhouse Ale", only the words up to the stroke can be said twice.
    if term.meaning == taken[0].meaning or (term.is_noun and term.meaning == taken[-1].meaning):
        return False
    whole_already = len(taken) > 1 or taken[0].weight >= BROAD
    ends_a_name = term.is_noun and (STYLE <= term.weight <= DRINK or term.weight == FILLER)
    return not (whole_already and ends_a_name)


@lru_cache(CACHED)
def catalogue_style(text: str) -> int | None:
    """Where a style starts that ends `text` and is written family first: 'Stout - Milk / Sweet'."""
    *before, right = text.split(" - ")
    start = _family_at_end(before[-1]) if before else None
    if start is None or not _narrows(phrase(right), phrase(before[-1][start:])):
        return None
    if start and len(before) > 1 and phrase(right).has_noun:  # dashes part this line's cells
        return None
    start += len(text) - len(right) - len(" - ") - len(before[-1])
    if len(before) > 1 and before[-2] == "Sour" and text[start:].startswith(f"{before[-1]} - "):
        start -= len("Sour - ")  # the one family with three levels: "Sour - Gose - Fruited"
    return start if place(text[start:]) else None


def _family_at_end(text: str) -> int | None:
    """Where 'IPA', 'Pale Ale' or 'Blonde / Golden Ale' starts."""
    terms = phrase(text).terms
    if not terms or terms[-1].stop < len(text) or not terms[-1].is_noun:
        return None
    first = len(terms) - 1 - (terms[-1].weight == FILLER)
    if first < 0 or not terms[first].meaning:
        return None
    while first and terms[first - 1].meaning and _gap(text, terms, first) == " / ":
        first -= 1
    return terms[first].start


def _narrows(kind: Phrase, family: Phrase) -> bool:
    """Whether the words after the dash are a kind of the family, and not a style on their own."""
    unknown = sum(not term.meaning for term in kind.terms)
    alternatives = "/" in kind.text
    if unknown == len(kind.terms) or unknown > 2 * alternatives:
        return False
    if "(" in kind.text or not kind.has_noun:
        return True
    if kind.words[-1] == family.words[-1]:  # "Punk IPA - American IPA"
        return False
    whole, head = place(f"{family.text} {kind.text}"), place(family.text)
    if not whole or not head or family.terms[0].weight not in (STYLE, COLOUR):
        return True  # "Sour - Gose", "Historical Beer - Gruit"
    repeated = any(term.meaning == family.terms[0].meaning for term in kind.terms)
    return head in whole.lineage[:-1] and (alternatives or not repeated)


def marked_brewery(words: Sequence[str]) -> int:
    """How many of the first words are such a name."""
    if _starts_like_brewery(words):
        count = 1
        while count < len(words) - 1 and words[count] in _PARTICLES:
            count += 1
        return count + 1
    for count, word in enumerate(words[:_LONGEST], 1):
        if (
            (count > 1 and word in BREWERY_WORDS)
            or (count > 2 and word in _FIRM and words[count - 2] in _TRADE)
            or (count < 3 and word not in BREWERY_WORDS and _COMPOUND.search(word))
        ):
            return count + _firm_words(words[count:])
    return 0


def _firm_words(following: Sequence[str]) -> int:
    count = 0
    while _FIRM.intersection(following[count : count + 2]) and following[count] in COMPANY_WORDS:
        count += 1
    return count


def _starts_like_brewery(words: Sequence[str]) -> bool:
    return len(words) > 1 and words[0] != "cerveza" and bool(_OPENER.match(words[0]))


def is_marked_brewery(found: Phrase) -> bool:
    """Whether the whole phrase is such a name."""
    words = found.words
    if len(words) > 1 and (words[-1] in _FIRM or words[-1] in BREWERY_WORDS):
        return True
    return marked_brewery(words) == len(words) > 0


def ends_as_brewery(text: str) -> bool:
    """Whether it is surely no beer's name, as 'Hollow Oak Brewing' is not."""
    return text.endswith(
        (" Brewing", " Brewery", " Brewing Co.", " Brewing Co", " Brewing Company")
    )


def cut_after(found: Phrase, count: int) -> int | None:
    """Where the text may be cut after `count` words: not inside a word, nor at its very end."""
    if not 0 < count < len(found.words):
        return None
    rest = found.text[found.found[count - 1].end() :]
    return None if rest[0] in "-/" else len(found.text) - len(rest.lstrip(".)!'’"))
