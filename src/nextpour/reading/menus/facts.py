"""The figures on a line of a menu, and the text that is left without them and its decoration."""

import csv
import re
from typing import NamedTuple

from nextpour.reading.cells import tidy
from nextpour.reading.drinks import STRONGEST
from nextpour.reading.menus.shares import RARELY_BEER, is_share

BREAK = "\t"
"""Stands in the text for whatever surely ends one part of a line."""

_START = r"(?<![\w.,$£€])"
_NUMBER = r"\d{1,3}(?:[.,]\d{1,3})?"
_LABEL = r"(?:a\.?b\.?v|alc(?:ohol)?(?:\.?\ ?/\ ?vol|\ by\ volume)?|alk|vol)\b(?![\ -]free)\.?"
_ABV = re.compile(
    rf"""{_START}(?:
        (?:{_LABEL}[:\ \t]{{0,3}})? [<~≈]?\ ? ({_NUMBER}|\.\d) \ ?%
            (?:\ ?{_LABEL}(?![:\ ]{{0,3}}\d+\.))?
        | (?!\d+\ ?{_LABEL}\ \d\d?[.,]\d(?!\w))  # not the 45 of "Batch 45 ABV 6.8"
            ({_NUMBER}) \ ?{_LABEL} (?!:|\ {_NUMBER}\ ?%)
        | (?:abv|alc\.?)[:\ \t]{{0,3}} ({_NUMBER})
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# In "IBU 45 ABV 7" each label owns the figure after it.
_LABEL_FIRST = re.compile(
    rf"(?i)(?<!\d )\b((?:ibu'?s?|srm|ebc)[: ]{{0,3}}{_NUMBER}) (?={_LABEL} ?\d)"
)
_LABELLED = re.compile(r"[^\W\d]")
# With no sign or label, one decimal place is a strength and two are a price.
_BARE_ABV = re.compile(r"(?<![^\s,;(])(?!3\.0)((?:[3-9]|1[0-4])[.,]\d)(?= ?(?:$|[\t,;)]|[-–—/] ))")
_BARE_PRICE = re.compile(r" \d{1,2}[.,]\d[05](?: ?/ ?\d{1,2}[.,]\d[05]){0,5}$")
_IBU = re.compile(
    rf"""{_START}(?:
        (?!\d+[.,]\d\ ibu'?s?\ \d+(?![\w.,])) ({_NUMBER}|n/a) \ ?ibu'?s?\b(?!:)
        | ibu'?s?[:\ \t]{{0,3}} ({_NUMBER}|n/?a\b)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_SCORE = r"[0-5][.,]\d{1,3}"
_CROWD = re.compile(
    rf"""(?:untappd|rating|rated|[★⭐]) [:\ufe0f\ ]{{0,3}} \(? ({_SCORE})(?![\d%]) (?:\ ?/\ ?5)? \)?
    | {_START} ({_SCORE}) \ ?(?:[★⭐]|stars\b|on\ untappd)
    | ^\( ([2-4]\.\d\d\d?) \)$""",
    re.IGNORECASE | re.VERBOSE,
)
_AMOUNT = r"\d{1,5}(?:[.,]\d{1,3})?"
_SIGN = "[$£€¥₽₹₩฿]"
_CODE = "(?:kr|nok|sek|dkk|chf|eur|euros?|usd|gbp|czk|kč|zł|pln|руб)"
_SERVING = r"(?:(?:half\ )?pint|half|third|glass|pitcher|[cg]rowler|bottle|can|taster)"
_PRICE = re.compile(
    rf"""(?:\b{_SERVING}:?\ ?)?
    (?: (?:\b[ACNRUZS]{{1,2}})?{_SIGN}\ ?{_AMOUNT} (?:\ ?/\ ?{_AMOUNT}(?![\w%.,])){{0,5}}
        | {_START}{_AMOUNT}\ ? (?:{_SIGN}(?!\d)|[円元]|[.,]-|{_CODE}\b\.?)
        | \b{_CODE}\.?\ ?{_AMOUNT}(?:,-)?
    ) (?:\ ?(?:/|a\ |per\ )?\ ?{_SERVING}\b(?!:?\ ?{_SIGN}))?""",
    re.IGNORECASE | re.VERBOSE,
)
_MEASURE = re.compile(
    rf"""{_START}(?:
        (?:\d\d?\ ?x\ ?)? \d{{1,4}}(?:[.,]\d\d?)?
            \ ?(?:(?:fl\.?\ ?)?oz|[mc]?l|ltr|м?л|srm|ebc|k?cal)\b\.?
        | (?:[12]/[23]|½) (?:\ pint|\ ?(?=\t))
        | (?:srm|ebc|og)[:\ ]{{1,3}}{_NUMBER}
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_TAP = re.compile(
    r"""(?: (?:tap|line|hahn|kran|n[or]\.?)\ ?\#?\d{1,3}\b[.):]? | \#\d{1,3}\b[.):]?
        | [(\[]\d{1,3}[)\]]
        | \d{1,3} (?:[.:](?!\d)|\)|\ ?[-–—](?=\ )|(?=\t[^\W\d]))
    ) [\ \t]? (?:[-–—:]\ )?""",
    re.IGNORECASE | re.VERBOSE,
)
_RULE = r"[-=~_*<>—–─═━]{2}"
_HEADING_MARK = re.compile(rf"#{{1,6}} |{_RULE}.*{_RULE}:?$|\[[^\]]*\]$|.*:$")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_TAG = re.compile(r"</?(?:li|ul|ol|p|b|i|em|strong|br|div|span|h\d|t[rdh])\b[^<>]*>")
_PICTURES = re.compile(
    "[\u2190-\u21ff\u2300-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff\ufe0f\u20e3]+"
)
_BREAKS = re.compile(r"[|•·∙｜…*]+|__+|~~+|==+|---+|\.{4,}|\.{3}(?!\w)|(?: \.){3,}| // |\s\s+")
_WIDE = str.maketrans("０１２３４５６７８９．％（）：￥／，、\u3000", "0123456789.%():¥/,, ")
_DIGIT = re.compile(r"\d")


class Facts(NamedTuple):
    abv: float | None = None
    ibu: float | None = None
    crowd_rating: float | None = None
    served: bool = False  # it has a price or a size

    def __bool__(self) -> bool:
        return self != _NO_FACTS

    def filled(self, other: "Facts") -> "Facts":
        """Ours, and `other`'s where we have none."""
        abv = other.abv if self.abv is None else self.abv
        crowd_rating = self.crowd_rating or other.crowd_rating
        return Facts(abv, self.ibu or other.ibu, crowd_rating, self.served or other.served)


_NO_FACTS = Facts()


def strip(line: str) -> tuple[str, Facts, bool, bool]:
    """A line's bare text, its figures, and whether it is marked as a heading or as listed."""
    text = line.strip()
    marked = bool(_HEADING_MARK.match(text))
    listed = text[:2] in ("- ", "* ", "+ ", "– ") or text.startswith("•")
    text = _undecorated(text).removeprefix("+ ").lstrip("-–—> \t")
    if marked and not _TAP.match(text):
        text = text.lstrip("# \t")
    if tap := _TAP.match(text):
        text, listed = text[tap.end() :], True
    text, facts = _without_figures(text) if _DIGIT.search(text) else (text, _NO_FACTS)
    return text, facts, marked and not facts, listed


def _undecorated(text: str) -> str:
    if '",' in text.replace('", ', "") or ',"' in text:  # a row of CSV with no header
        text = BREAK.join(next(csv.reader([text.replace("\r", " ")])))
    if "](" in text or "<" in text:
        text = _TAG.sub(BREAK, _LINK.sub(r"\1", text))
    if not text.isascii():
        text = _CROWD.sub(lambda found: f" rated {_figure(found)} ", text.translate(_WIDE))
        text = _PICTURES.sub(BREAK, text)
    return BREAK.join(filter(None, map(tidy, _BREAKS.sub(BREAK, text).split(BREAK))))


def _without_figures(text: str) -> tuple[str, Facts]:
    text, abv = take_abv(_LABEL_FIRST.sub(rf"\1{BREAK}", text))
    text, ibu = _take(_IBU, text) if "ibu" in text.lower() else (text, None)
    if not _DIGIT.search(text):
        return text, Facts(abv, ibu)
    text, crowd_rating = _take(_CROWD, text)
    rest = _BARE_PRICE.sub(BREAK, _MEASURE.sub(BREAK, _PRICE.sub(BREAK, text)))
    served = rest != text
    if abv is None:
        rest, abv = _take(_BARE_ABV, rest)
    return rest, Facts(abv, ibu, crowd_rating, served)


def take_abv(text: str) -> tuple[str, float | None]:
    """The text without its strength."""
    best = max(_strengths(text), key=_likelihood, default=None)
    return (_cut(text, best), _value(best)) if best else (text, None)


def count_strengths(text: str) -> int:
    return len(_strengths(text))


def _strengths(text: str) -> list[re.Match[str]]:
    possible = (found for found in _ABV.finditer(text) if _value(found) <= STRONGEST)
    return [
        found
        for found in possible
        if _LABELLED.search(found[0])
        or not is_share(text[: found.start()], _value(found), text[found.end() :])
    ]


def _likelihood(found: re.Match[str]) -> tuple[float, ...]:
    """Which of several percentages is the strength. All else equal, a name's own comes first."""
    abv, labelled = _value(found), bool(_LABELLED.search(found[0]))
    runs_on = found.string[found.end() :][:2].islower()  # "15% rye"
    return labelled, abv < RARELY_BEER, not abv.is_integer(), not runs_on, found.start()


def _take(pattern: re.Pattern[str], text: str) -> tuple[str, float | None]:
    found = pattern.search(text)
    return (_cut(text, found), _value(found) or None) if found else (text, None)


def _cut(text: str, found: re.Match[str]) -> str:
    return f"{text[: found.start()]}{BREAK}{text[found.end() :]}"


def _figure(found: re.Match[str]) -> str:
    return found[found.lastindex or 0]


def _value(found: re.Match[str]) -> float:
    figure = _figure(found)
    return float(figure.replace(",", ".")) if figure[-1].isdecimal() else 0.0
