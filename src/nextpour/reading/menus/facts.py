"""The figures on a line of a menu, and the text that is left without them and its decoration."""

import re
from typing import NamedTuple

from nextpour.reading.cells import tidy
from nextpour.reading.drinks import STRONGEST

BREAK = "\t"
"""Stands in the text for whatever surely ends one part of a line."""

_NUMBER = r"\d{1,3}(?:[.,]\d{1,3})?"
_LABEL = r"(?:a\.?b\.?v|alc(?:ohol)?(?:\.? ?/ ?vol| by volume)?|alk|vol)\b\.?"
_ABV = re.compile(
    rf"(?<![\w.,$£€])(?:(?:{_LABEL}[: \t]*)?[<~≈]? ?({_NUMBER}|\.\d) ?%(?: ?{_LABEL}(?![: ]*\d+\.))?"
    rf"|({_NUMBER}) ?{_LABEL}(?![: ]*\d[\d.,]* ?%)(?!:)|(?:abv|alc\.?)[: \t]*({_NUMBER}))",
    re.IGNORECASE,
)
_IBU = re.compile(
    rf"(?<![\w.,])(?:({_NUMBER}) ?ibu'?s?\b(?!:)|ibu'?s?[: \t]*({_NUMBER}|n/?a\b))", re.IGNORECASE
)
_SCORE = r"[0-5][.,]\d{1,3}"
_CROWD = re.compile(
    rf"(?:untappd|rating|rated|[★⭐])[:\ufe0f ]*\(?({_SCORE})(?![\d%])(?: ?/ ?5)?\)?"
    rf"|(?<![\w.,])({_SCORE}) ?(?:[★⭐]|stars\b|on untappd)",
    re.IGNORECASE,
)
_AMOUNT = r"\d{1,5}(?:[.,]\d{1,3})?"
_SIGN = "[$£€¥₽₹₩฿]"
_CODE = "(?:kr|nok|sek|dkk|chf|eur|euros?|usd|gbp|czk|kč|zł|pln|руб|ft)"
_SERVING = (
    r"(?:(?:half |½ ?|[12]/[23] )?pint|half|third|glass|pitcher|[cg]rowler|bottle|can|taster)"
)
_PRICE = re.compile(
    rf"(?:\b{_SERVING}[: ]*)?(?:(?:\b[ACNRUZS]{{1,2}})?{_SIGN} ?{_AMOUNT}(?: ?/ ?{_AMOUNT}(?![\w%.,]))*"
    rf"|(?<![\w.,]){_AMOUNT} ?(?:{_SIGN}(?!\d)|[円元]|[.,]-|{_CODE}\b\.?)|\b{_CODE}\.? ?{_AMOUNT}(?:,-)?)"
    rf"(?: ?(?:/|a |per )? ?{_SERVING}\b(?![: ]*{_SIGN}))?",
    re.IGNORECASE,
)
_MEASURE = re.compile(
    rf"(?<![\w.,])(?:(?:\d+ ?x ?)?\d{{1,4}}(?:[.,]\d+)? ?(?:(?:fl\.? ?)?oz|ml|cl|l|ltr|мл|л|srm|ebc|k?cal)"
    rf"\b\.?|[12]/[23](?: pint)?(?![\d/])|(?:srm|ebc|og)[: ]+{_NUMBER})",
    re.IGNORECASE,
)
_LAST_PRICE = re.compile(r" \d{1,2}[.,]\d[05](?: ?/ ?\d{1,2}[.,]\d[05])*$")
_LOOSE_ABV = re.compile(
    r"(?:^|(?<=[\t,;])|(?<=[-–—/] )) ?(\d{1,2}[.,]\d)(?= ?(?:$|[\t,;])| [-–—/] )"
)
_TAP = re.compile(
    r"(?:(?:tap|line|hahn|kran|no\.?|nr\.?) ?#?\d{1,3}\b[.):]?|#\d{1,3}\b[.):]?|[(\[]\d{1,3}[)\]]"
    r"|\d{1,3}(?:\.(?!\d)|\)|:(?!\d)| ?[-–—](?= )|(?= ?\t+ ?[^\W\d])))[ \t]*(?:[-–—:] )?",
    re.IGNORECASE,
)
_HEADING_MARK = re.compile(r"#{1,6} |[=~_*<>—–\-─═━]{2,}.*[=~_*<>—–\-─═━]{2,}:?$|\[[^\]]*\]$|.*:$")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_TAG = re.compile(r"</?(?:li|ul|ol|p|b|i|em|strong|br|div|span|h\d|t[rdh])\b[^<>]*>")
_PICTURES = re.compile(
    "[\u2190-\u21ff\u2300-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff\ufe0f\u200d\u20e3]+"
)
_BREAKS = re.compile(
    r"[|│•·∙｜…]+|\*+|__+|~~+|={2,}|-{3,}|\.{3,}(?!\w)|\.{4,}|(?: \.){3,}| // |[ \xa0\u3000]{2,}"
)
_WIDE = str.maketrans("０１２３４５６７８９．％（）：￥／，、", "0123456789.%():¥/,,")
_DIGIT = re.compile(r"\d")


class Facts(NamedTuple):
    abv: float | None = None
    ibu: float | None = None
    crowd_rating: float | None = None
    served: bool = False  # it has a price or a size

    def __bool__(self) -> bool:
        return self != NO_FACTS

    def __or__(self, other: "Facts") -> "Facts":
        """Ours, and `other`'s where we have none."""
        abv = other.abv if self.abv is None else self.abv
        crowd_rating = self.crowd_rating or other.crowd_rating
        return Facts(abv, self.ibu or other.ibu, crowd_rating, self.served or other.served)


NO_FACTS = Facts()


class Stripped(NamedTuple):
    text: str  # with BREAK where figures and decoration were
    facts: Facts
    marked: bool  # set off like a heading
    listed: bool  # after a bullet or a tap's number


def strip(line: str) -> Stripped:
    """Take the figures and decoration out of a line."""
    text = line.strip()
    marked = bool(_HEADING_MARK.match(text))
    if "](" in text or "<" in text:
        text = _TAG.sub(BREAK, _LINK.sub(r"\1", text))
    if not text.isascii():
        text = _CROWD.sub(lambda found: f" rated {found[1] or found[2]} ", text.translate(_WIDE))
        text = _PICTURES.sub(BREAK, text)
    listed = text[:2] in ("- ", "* ", "+ ", "– ") or text.startswith("•")
    text = BREAK.join(filter(None, map(tidy, _BREAKS.sub(BREAK, text).split(BREAK))))
    text = text.removeprefix("+ ").lstrip("-–—> \t")
    text = text.lstrip("# ") if marked and not _TAP.match(text) else text
    facts = NO_FACTS
    if _DIGIT.search(text):
        if tap := _TAP.match(text):
            text, listed = text[tap.end() :], True
        text, facts = _without_figures(text)
    return Stripped(text, facts, marked and not facts, listed)


def _without_figures(text: str) -> tuple[str, Facts]:
    text, abv = take_abv(text)
    lower = text.lower()
    text, ibu = _take(_IBU, text) if "ibu" in lower else (text, None)
    rated = "rat" in lower or "untappd" in lower or "star" in lower
    text, crowd_rating = _take(_CROWD, text) if rated else (text, None)
    if not _DIGIT.search(text):
        return text, Facts(abv, ibu, crowd_rating)
    rest = _LAST_PRICE.sub(BREAK, _MEASURE.sub(BREAK, _PRICE.sub(BREAK, text)))
    served = rest != text
    if abv is None and (loose := _LOOSE_ABV.search(rest)) and _value(loose) <= 15:
        rest, abv = _cut(rest, loose), _value(loose)
    return rest, Facts(abv, ibu, crowd_rating, served)


def take_abv(text: str) -> tuple[str, float | None]:
    """The text without its strength. In '100% Brett IPA 6.5%' that is the last figure."""
    found = [match for match in _ABV.finditer(text) if _value(match) <= STRONGEST]
    if not found:
        return text, None
    best = max(reversed(found), key=lambda match: "abv" in match[0].lower())
    return _cut(text, best), _value(best)


def count_strengths(text: str) -> int:
    return len(_ABV.findall(text))


def _take(pattern: re.Pattern[str], text: str) -> tuple[str, float | None]:
    found = pattern.search(text)
    return (_cut(text, found), _value(found) or None) if found else (text, None)


def _cut(text: str, found: re.Match[str]) -> str:
    return f"{text[: found.start()]}{BREAK}{text[found.end() :]}"


def _value(found: re.Match[str]) -> float:
    figure = found[found.lastindex or 0]
    return float(figure.replace(",", ".")) if figure[-1].isdecimal() else 0.0
