"""The figures and marks in a menu's text: strength, price, pour, bitterness, score and diet."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from nextpour.beer.words import CACHED, fold
from nextpour.reading.menus.words import phrase

STRONGEST = 70.0  # % ABV
RARELY_BEER = 20.0
US_OUNCE = 29.5735  # ml
CROSSES = "✗✘✕✖❌❎🚫⛔☒"


class Figure(NamedTuple):
    kind: str  # abv, price, size, ibu, crowd, diet, number (unexplained) or other
    value: float
    text: str = ""  # a price's currency, a diet mark, or an unexplained number as written


PACK = Figure("other", 0, "pack")


class Match(NamedTuple):
    start: int
    stop: int
    figure: Figure


_NUMBER = r"\d{1,3}(?:[.,·]\d{1,2})?"
_AMOUNT = r"(?:\d{1,3}(?:[.,]\d{3})+(?!\d)|\d{1,6}(?:\ ?[.,·]\d\d(?!\d)|[.,]\d(?!\d))?)"
_START = r"(?<![\d.,]\d)(?<!\d[.,])(?<!\d)"
_ABV_LABEL = r"(?:a\.?b\.?v\b\.?|alc\b\.?(?:\ ?/?\ ?vol\b\.?)?|alk\b\.?|vol\b\.?)"
_SIGN = r"(?:\b(?-i:[ACNRUZSMXHK]{1,3})\$|[$£€¥₽₹₩฿₱₴₺])"
_CODE = (
    r"(?:kr|nok|sek|dkk|chf|eur|euros?|usd|gbp|czk|kč|kc|zł|pln|huf|ft"
    r"|aud|cad|nzd|jpy|brl|руб|р|грн)\b\.?"
)
_UNIT = r"(?:(?:fl\.?\ ?)?[o0]z|ounces?|[mcd]l|lt?r?|lit(?:er|re|ro)s?|м?л)"
_FIGURE = re.compile(
    rf"""
      (?P<contact> (?:https?://|www\.)\S+ | \b\d\d?[:h]\d\d\b | \b\d\d?/\d\d?/\d\d(?:\d\d)?\b )
    | (?<!\d\ )(?<![\d%]) \b(?:ibu'?s?)[:\ ]{{0,3}} (?P<ibu>{_NUMBER})(?![\d%])
    | \b(?:srm|ebc|og|fg|plato|epm)[:\ ]{{0,3}} (?P<other>\d+(?:[.,]\d+)?)°?
    | (?:\b(?:{_ABV_LABEL}|alcohol|alkohol|alcool)[:\ ]{{0,3}})? [<~≤]?\ ? {_START}
        (?P<percent>{_NUMBER}|\.\d) \ ?% (?:\ ?{_ABV_LABEL}(?![:\ ]{{0,3}}\d+[.,]\d\ ?%))?
    | \b(?!vol\.?\ ?\d+(?![\d.,])) {_ABV_LABEL}[:\ ]{{0,3}} (?P<abv>{_NUMBER})(?!\d)
    | {_START} (?!\d+\ ?{_ABV_LABEL}\ \d\d?[.,]\d(?!\w)) (?P<abv_>{_NUMBER}) \ ?{_ABV_LABEL}
        (?!:|\ {_NUMBER}\ ?%)
    | {_START} (?!\d+[.,]\d\ ibu'?s?\ \d+(?![\w.,])) (?P<ibu_>{_NUMBER}) \ ?ibu'?s?\b(?!:)
    | \b(?:ibu'?s?)[:\ ]{{0,3}} (?P<ibu__>{_NUMBER})(?![\d%])
    | {_START} (?P<abv__>\d[.,]\d)°(?!\ ?[pcf]\b)
    | (?P<other_> \bn/?a\ ?(?:ibu|abv)s?\b | \b(?:ibu|abv)s?:?\ ?n/?a\b
        | {_START}{_NUMBER}\ ?(?:srm|ebc|k?cals?|calories|pk|-?pack)\b | {_START}{_NUMBER}°p?
        | (?:(?<=\bor\ )|(?<![^\W\d]\ )) (?<![\w.,/\#])[2-6]\ for(?=\ {_SIGN}) )
    | (?:\b(?:untappd|rating|rated)|[★⭐]) [:\ufe0f\ ]{{0,3}} \(? (?P<crowd>[0-5][.,]\d{{1,3}})
        (?![\d%]) (?:\ ?/\ ?5)? \)?
    | {_START} (?P<crowd_>[0-5][.,]\d{{1,3}}) \ ?(?:[★⭐]|stars\b|on\ untappd)
    | ^\( (?P<crowd__>[2-4]\.\d\d\d?) \)$
    | {_START} (?:\d\d?\ ?x\ ?)? (?P<size>\d{{1,4}}(?:[.,]\d{{1,3}})?|\.\d\d?)
        [\ -]?(?P<unit>{_UNIT})(?![^\W\d])\.?
    | (?P<sign>{_SIGN}|\b{_CODE})\ ?(?P<price>{_AMOUNT})(?:[.,]-)?
    | {_START}(?P<price_>{_AMOUNT})\ ?
        (?P<sign_> (?<=\d)(?<![.,]\d)(?<![.,]\d\d)€(?P<cents>\d[05])(?![\w.,€]|\ ?(?:%|{_UNIT}\b))
        | (?:[.,:]-\ ?)?(?:{_SIGN}(?!\d)|[円元원][~～〜]?|{_CODE}) | [.,:][-–] )
    | (?P<fraction> [½⅓⅔] | (?<![\d./])(?:1/[23]|2/3)(?![\d/.,]) ) (?:\ ?(?:pint|pt)\b)?
    """,
    re.IGNORECASE | re.VERBOSE,
)
_HAS_FIGURE = re.compile(r"[\d½⅓⅔]|(?i:\bn/?a ?(?:ibu|abv)|\bn/?a\b)")
_WAS = (" was ", "(was ", "was ")  # before a price that no longer holds
_LONGEST_LABEL = 12  # characters before a figure
_ML = {"m": 1.0, "м": 1.0, "c": 10.0, "d": 100.0, "l": 1000.0, "л": 1000.0}
# A named pour differs between countries; these serve to tell the usual pour from the others.
_POURS = {
    "half pint": 284, "half": 284, "third": 189, "pint": 500, "pinte": 500, "pinta": 500,
    "demi": 250, "schooner": 425, "middy": 285, "taster": 120, "taste": 120, "sample": 120,
    "flight": 120, "pitcher": 1800, "jug": 1140, "growler": 1890, "crowler": 946, "mass": 1000,
    "halbe": 500, "case": 8500, "pack": 2000, "bucket": 1800, "pot": 285,
}  # fmt: skip
_FRACTIONS = {"½": 284, "1/2": 284, "⅓": 189, "1/3": 189, "⅔": 379, "2/3": 379}

_CHARGE = r"(?:service charge|surcharge|gratuity|discount|sales tax|(?-i:VAT))"
_CHARGE_BEFORE = re.compile(rf"(?i)\b(?:{_CHARGE}:?|(?:{_CHARGE}|tax|fee|tip) (?:of|at|is)) ?$")
_CHARGE_AFTER = re.compile(rf"(?i) (?:(?:(?!incl)\w+ )?{_CHARGE}|off|(?-i:service|tax|fee|tip))\b")
_RECIPE_BEFORE = re.compile(r"(?i)\b(?:with|w/|from|using|contains)(?: over| about)? ?$")
_NAME_THEN_STRENGTH = re.compile(r"(?: [A-Z][\w'’]*){1,4} [\d.,]+ ?%")  # "10% Luck IPA 6%"
_WORDS_AFTER = re.compile(r"(?: [^\W\d][\w'’-]*){1,4}")

_VEGAN = r"vegan(?:[oae]|[ -]friendly)?|(?-i:VG|VGN|VE|Ve)"
_GLUTEN_FREE = (
    r"gluten[ -]?(?:free|frei|vrij|fritt|fri)|(?:sans|sin|sem|senza) glut(?:en|ine)"
    r"|bezlepkov\w+|(?-i:GF)"
)
_LACTOSE_FREE = r"(?:lactose|dairy)[ -]free|laktosefrei|(?:no|without|sans|sin) lactos[ea]"


def _denied(mark: str) -> str:
    """'Not vegan', 'non-GF', 'Vegan: no' and 'Vegan ❌'."""
    before = r"(?:no[nt]?|(?:is|are)n['’]t|nicht|niet|pas|não|ikke|inte)[ -](?:certified )?"
    after = rf"[:?] ?(?:no|nein|non)(?! [a-z])|(?=[:?]? ?[{CROSSES}])"
    return rf"{before}(?:{mark})|(?:{mark})(?:{after})"


_DIETS = {
    "not-vegan": rf"{_denied(_VEGAN)}|(?:not |un)suitable for vegans",
    "vegan": _VEGAN,
    "gluten-reduced": r"gluten[ -](?:reduced|removed)|(?:reduced|low)[ -]gluten",
    "contains-gluten": rf"contains?:? (?:\w+, )?gluten|{_denied(_GLUTEN_FREE)}",
    "gluten-free": _GLUTEN_FREE,
    "contains-lactose": _denied(_LACTOSE_FREE)
    + r"|(?:contains?:? )?(?:la[ck]tos[ea](?![ -]free)|milk sugar)|contains?:? (?:milk|dairy)",
    "lactose-free": _LACTOSE_FREE,
}
OPPOSED_MARKS = {
    "vegan": {"not-vegan", "contains-lactose"},
    "lactose-free": {"contains-lactose"},
    "gluten-free": {"contains-gluten", "gluten-reduced"},
}
_DIET = re.compile(r"(?i)\b(?:" + "|".join(f"({words})" for words in _DIETS.values()) + r")\b")
_DIET_HINT = re.compile(r"(?i:veg|glut|lepk|la[ck]tos|dairy|milk)|V[GEe]|GF")


def amount(text: str) -> float:
    """'4,50', '1.200' and '12' as a menu means them."""
    if re.fullmatch(r"[1-9]\d{0,2}(?:[.,]\d{3})+", text):
        return float(re.sub("[.,]", "", text))
    return float(re.sub("[,·]", ".", text.replace(" ", "")))


@lru_cache(CACHED)
def find_figures(text: str) -> tuple[Match, ...]:
    """Each figure that says what it is, by a unit, a sign or a label."""
    if not (first := _HAS_FIGURE.search(text)):
        return ()
    start = text.rfind(" ", 0, max(first.start() - _LONGEST_LABEL, 0)) + 1
    every = ((found, _figure(found)) for found in _FIGURE.finditer(text, start))
    return tuple(Match(found.start(), found.end(), figure) for found, figure in every if figure)


def _figure(found: re.Match[str]) -> Figure | None:
    if found["size"]:
        unit = _ML.get(found["unit"][0].lower(), US_OUNCE)
        return Figure("size", round(float(found["size"].replace(",", ".")) * unit))
    if found["cents"]:  # "7€50"
        return Figure("price", amount(found["price_"]) + int(found["cents"]) / 100, "€")
    if price := found["price"] or found["price_"]:
        sign = (found["sign"] or found["sign_"]).strip(".,:-– ~～〜")
        is_old = found.string[max(found.start() - 5, 0) : found.start()].lower() in _WAS
        return Figure("other", 0) if is_old else Figure("price", amount(price), sign)
    if found["fraction"]:
        return Figure("size", _FRACTIONS[found["fraction"]], "named")
    kind = (found.lastgroup or "").rstrip("_")
    if kind in ("contact", "other"):
        is_pack = found[0].lower().endswith(("pk", "pack", "for"))  # "2 for $7"
        return (PACK if is_pack else Figure("other", 0)) if kind == "other" else None
    value = float(re.sub("[,·]", ".", found[found.lastindex or 0]))
    if kind not in ("abv", "percent"):
        return Figure(kind, value)
    labelled = any(map(str.isalpha, found[0]))
    if value > STRONGEST or (not labelled and _is_share(found, value)):
        return None
    # Which of a drink's percentages is its strength is decided later, by this.
    runs_on = not labelled and found.string[found.end() :][:2].islower()
    return Figure("abv", value, "labelled" if labelled else "runs on" if runs_on else "")


def _is_share(found: re.Match[str], value: float) -> bool:
    """Whether a percentage is of the recipe, the bill or a name: 'with 20% rye', '10% off'."""
    before = found.string[max(found.start() - 40, 0) : found.start()].rstrip() + " "
    after = found.string[found.end() : found.end() + 40]
    if _CHARGE_BEFORE.search(before) or _CHARGE_AFTER.match(after):
        return True
    if value.is_integer() and _NAME_THEN_STRENGTH.match(after):
        return True
    words = _WORDS_AFTER.match(after)
    if not words:
        return False
    if _RECIPE_BEFORE.search(before):
        return True
    following = phrase(words[0])
    is_flavour = "tasting" in following.listed or any(term.meaning for term in following.terms)
    return value >= RARELY_BEER and is_flavour and not following.has_noun


@lru_cache(CACHED)
def pour_size(text: str) -> Figure | None:
    """The size that a heading such as '16 oz' or 'Half pint' stands for."""
    sizes = (match.figure for match in find_figures(text) if match.figure.kind == "size")
    return next(sizes, None) or next(named_pours(text), None)


def named_pours(text: str) -> Iterator[Figure]:
    for word in re.findall(r"half pint|\w+", fold(text)):
        if size := _POURS.get(word) or _POURS.get(word.removesuffix("s")):
            yield Figure("size", size, "named")


@lru_cache(CACHED)
def hints_at_diet(text: str) -> bool:
    return bool(_DIET_HINT.search(text))


def diet_marks(text: str) -> list[Match]:
    if not hints_at_diet(text):
        return []
    marks = list(_DIETS)
    return [
        Match(found.start(), found.end(), Figure("diet", 0, marks[(found.lastindex or 1) - 1]))
        for found in _DIET.finditer(text)
    ]
