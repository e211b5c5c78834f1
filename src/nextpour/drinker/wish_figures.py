"""The figures in a wish: strengths such as "under 5%", and prices such as "a fiver"."""

import re

from nextpour.beer import datafile

_AROUND = 0.5  # % ABV each way
_HAIR = 0.01
_EXCLUSIVE = r"(?i)under|below|sub|over|above|\w+ than|[<>](?!=)"
_NUMBER = r"\d\d?(?:[.,]\d\d?)?"
_PERCENT = r"\s*(?:%|percent|per cent|abv)(?:\s*(?:abv|alcohol))?"
_MONEY = r"\s*(?:[$£€]|(?:dollar|buck|quid|pound|euro)s?\b)"
_SPELLED = datafile.items("one, two, three, four, five, six, seven, eight, nine, ten, eleven")
_SPELLED_FIGURE = rf"(?ai)\b({'|'.join(_SPELLED)})( and a half)?(?={_PERCENT}|{_MONEY})"
# "Nothing over 5" is a strength, as "over 5 dollars" and "over 50" are not.
_BARE_STRENGTH = r"(?i)\b(?:under|below|over|above|than) (?:1[0-5]|\d)(?:\.\d)?(?=\s*(?:$|[,;]\D))"
# Patterns are compiled on first use, since most picks have no wish.
STRENGTH = rf"""
      (?:between\s+|from\s+)? (?P<low>{_NUMBER})\s*%?\s*
        (?:-|–|to|and|or)\s*(?P<high>{_NUMBER}){_PERCENT}
    | (?: (?P<under> <=?|≤|\b(?:under|below|sub|up\ to|max|maximum|at\ most|within|south\ of
                     |(?:less|lower|weaker|no\ more|no\ stronger|no\ higher|not\ more)\ than))
        | (?P<over> >=?|≥|\b(?:over|above|at\ least|min|minimum|(?:north|upwards)\ of
                     |(?:more|higher|stronger|no\ less|no\ weaker)\ than))
        | \b(?:around|about|roughly)
      )? [\s-]* (?<![\w.,$£€])(?P<abv>{_NUMBER}){_PERCENT}
      (?: \s*(?:or|and)\s+(?:(?P<less>less|under|lower|below)|(?P<more>more|over|higher|above|up))
        | \s*(?P<most>max|tops)\b | (?P<plus>\+) )?
    """
_PRICE = rf"""(?xi)
    (?: \b(?: under|below|up\ to|max|at\ most|less\ than
            | (?:no|not|nothing|(?:don['’]?t|won['’]?t|can['’]?t)(?:\ \w+){{1,3}})
              \ (?:over|above|more\ than)
            | (?P<floor> over|above|more\ than|at\ least) )\s+ )?
    (?<![\w.,]) (?= [$£€]\d | [\d.,]{{1,6}}{_MONEY} )
    [$£€]? (?P<price>\d{{1,3}}(?:[.,]\d\d?)?) (?![.,]?\d) (?:{_MONEY})?
    (?: \s+ (?:or\ less|or\ under|max|tops|(?P<upward>or\ more|and\ up))\b )?
    """


def with_figures(text: str) -> str:
    """With each strength and price as a number beside its sign."""

    def figure(found: re.Match[str]) -> str:
        return f"{_SPELLED.index(found[1].casefold()) + 1}{'.5' * bool(found[2])}"

    for note, amount in (("fiver", "£5"), ("tenner", "£10")):
        text = re.sub(rf"(?i)\b(?:a )?{note}\b", amount, text)
    return re.sub(_BARE_STRENGTH, r"\g<0>%", re.sub(_SPELLED_FIGURE, figure, text))


def strengths(piece: re.Match[str]) -> tuple[float, float]:
    """The least and most % ABV that a match of STRENGTH allows."""
    low, high = (float((piece[end] or piece["abv"]).replace(",", ".")) for end in ("low", "high"))
    hair = _HAIR * bool(re.match(_EXCLUSIVE, piece[0]))
    if piece["under"] or piece["less"] or piece["most"]:
        low, high = 0, high - hair
    elif piece["over"] or piece["more"] or piece["plus"]:
        low, high = low + hair, 100
    elif piece["abv"]:
        low, high = max(low - _AROUND, 0), high + _AROUND
    return min(low, high), max(low, high)


def without_price(text: str) -> tuple[str, float | None]:
    """The rest of the text, and the most that it offers to pay."""
    prices = []

    def take(found: re.Match[str]) -> str:
        if found["floor"] or found["upward"]:
            return found[0]
        prices.append(float(found["price"].replace(",", ".")))
        return ";"

    # Of "$5 to $8", only the upper end is a limit.
    text = re.sub(r"(?i)(?:between )?[$£€][\d.]{1,6} ?(?:-|–|to|and) ?[$£€]?(?=\d)", "$", text)
    return re.sub(_PRICE, take, with_figures(text)), min(prices, default=None)
