"""The names of beers and breweries, reduced to what identifies them."""

from functools import lru_cache

from nextpour.beer.folding import CACHED
from nextpour.beer.folding import fold as fold
from nextpour.beer.words import TYPOS_IN_NAMES, terms


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


BREWERY_WORDS = word_set(
    """brewing brewery breweries brewers brewhouse brewpub brewworks beerworks aleworks brewco
    microbrewery brouwerij brouwers bierbrouwerij stadsbrouwerij brasserie brasseries
    microbrasserie brauerei privatbrauerei brauhaus bierbrauerei klosterbrauerei hausbrauerei
    familienbrauerei bryggeri bryggeriet bryggerier mikrobryggeri handbryggeri bryghus brygghus
    olfabrikk birrificio cerveceria cervecera cervejaria cervesera cervezas browar pivovar panimo
    pruulikoda sorfozde cidery ciderworks meadery cidrerie пивоварня"""
)
"""Words that mark a name as a brewery's."""

COMPANY_WORDS = BREWERY_WORDS | word_set(
    """co company inc llc ltd limited gmbh kg ag bv nv sa srl ab corp corporation the and craft
    beer beers brew ales works artisan artisanal project cider"""
)
"""Words that people add to a brewery's name or leave out."""

UNSAID = word_set("the and n")
# Names that any brewery might use, beside those made of style words.
_COMMON = word_set(
    """house original special seasonal spring autumn fall anniversary reserve grand cru guest
    draft draught cask keg brew homebrew local rotating tap new no batch limited edition natural
    organic real fresh hop hops vintage barrel aged a la le el"""
)


@lru_cache(CACHED)
def brewery_key(text: str | None) -> str:
    """'The Bell's Brewing Co.' and 'BELLS' both give 'bells'."""
    return " ".join(telling_words(fold(text or "")))


def telling_words(folded: str) -> list[str]:
    """The words of a brewery's folded name that are not COMPANY_WORDS, if it has any."""
    words = folded.split()
    return [word for word in words if word not in COMPANY_WORDS] or words


@lru_cache(CACHED)
def name_key(text: str | None) -> str:
    """A beer's name without case, accents, punctuation, 'the' and 'and'."""
    words = fold(text or "").split()
    kept = [word for word in words if word not in UNSAID] or words
    return " ".join(kept) or (text or "").strip()


@lru_cache(CACHED)
def is_generic(name: str | None) -> bool:
    """Whether many breweries could have a beer of this name, as with 'IPA' or 'House Lager'."""
    words = name_key(name).split()
    if len(words) == 1 and len(words[0]) > 2 and words[0].isdigit():  # 805, 1664
        return False
    words = [word for word in words if word not in _COMMON and not word.isdigit()]
    return all(meaning for _, _, meaning in terms(words, TYPOS_IN_NAMES))
