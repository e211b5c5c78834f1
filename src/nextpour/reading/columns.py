"""Which of a file's columns is which of ours."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from nextpour.errors import InputError
from nextpour.text import listed

HEADER_ROWS = 50  # how far down a header may be

# Spellings as `key` gives them, the surest first.
_SPELLINGS = {
    "user": "user userid uid username reviewprofilename userprofilename profilename reviewer "
    "reviewerid reviewername customer customerid member memberid drinker taster rater person",
    "beer": "bid untappdid beerid beerbeerid itemid iid productid movieid beer item bier biere "
    "cerveza birra product drink title",
    "name": "beername name nameofbeer itemname productname drinkname biername naam nom nombre",
    "brewery": "brewery breweryname brewer brewername beerbrewery brewedby producer brewingcompany "
    "brauerei brouwerij brasserie cerveceria birrificio brand breweryid brewerid beerbrewerid",
    "style": "style beerstyle beertype stylename substyle type stil bierstil sorte stijl estilo "
    "stile kind category",
    "abv": "abv beerabv alcohol alcoholbyvolume alcoholcontent alc alcvol strength alkohol alcool",
    "ibu": "ibu beeribu ibus",
    "rating": "myrating myscore yourrating rating ratingscore reviewoverall userrating "
    "overallrating overallscore totalscore score stars overall ratings bewertung punkte "
    "beoordeling cijfer puntuacion voto grade mark points",
    "crowd_rating": "crowdrating globalratingscore globalrating crowdscore untappdrating "
    "untappdscore ratinguntappd communityrating averagerating avgrating averagescore avgscore "
    "globalweightedratingscore",
    "time": "time createdat timestamp datetime reviewtime reviewtimeunix unixreviewtime ratedat ts",
    "date": "date reviewdate checkindate daterated datetried datetasted when datum fecha",
    "text": "text reviewtext review tastingnotes comment comments notes",
    "description": "description beerdescription desc",
    "url": "beerurl untappdurl untappdlink untappd url link",
}
_RANKED = {field: spellings.split() for field, spellings in _SPELLINGS.items()}
_FIELD_OF = {spelling: field for field, ranked in _RANKED.items() for spelling in ranked}
FIELDS = tuple(field for field in _SPELLINGS if field not in ("date", "url"))
# A heading of someone's own, such as "Sam's score", is known by a word in it.
_WORDS = {
    "rating": r"(?!.*\b(?:count|number|num|total|date|id|avg|average|global|crowd|untappd)\b)"
    r".*\b(?:rating|score|stars)\b",
    "date": r"(?!.*\b(?:birth|brew|bottl|can|best|expir|releas|join)).*\bdate\b",
    "abv": r".*\babv\b",
    "style": r".*\bstyle\b(?! id)",
}
_UNIT = re.compile(r"[(\[][^)\]]*(?:[\d%]|utc|local)[^)\]]*[)\]]|(?:/|out of|\b[01] ?[-–]) ?\d+$")
_TOP = re.compile(r"(?:/|out of|max|\b[01] ?(?:[-–]|to)) ?([1-9]\d{0,2})\b")
_UNTAPPD_ONLY = {"bid", "ratingscore", "globalratingscore", "checkinid", "checkinurl"}


@lru_cache(maxsize=4096)
def _words(heading: str) -> str:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", heading)).casefold()
    return " ".join(re.findall(r"[^\W_]+", _UNIT.sub("", plain.strip()) or plain))


def key(heading: str) -> str:
    """A heading without case, accents, spaces or units: "ABV (%)" is "abv"."""
    return _words(heading[:100]).replace(" ", "")


def stated_top(heading: str) -> float | None:
    """The 10 of "Score (out of 10)"."""
    found = _TOP.search(heading.casefold().replace("_", " "))
    return float(found[1]) if found else None


def is_untappd(header: Iterable[str]) -> bool:
    """Whether the headings are Untappd's own."""
    keys = set(map(key, header))
    return "untappdid" in keys or ("beername" in keys and bool(keys & _UNTAPPD_ONLY))


def find(header: Sequence[str], wanted: str, label: str) -> str:
    """The heading that the user means by `wanted`; "taste" finds a dump's "review/taste"."""
    if wanted in header:
        return wanted
    for spelling in (key(wanted), "review" + key(wanted)):
        for heading in header:
            if key(heading) == spelling:
                return heading
    raise InputError(f"{label} has no column '{wanted}'. Name one of these: {shown(header)}.")


def shown(header: Sequence[str]) -> str:
    """Headings, short enough for a message."""
    names = [f"'{heading[:30]}'" for heading in header[:20]]
    return listed([*names, f"{len(header) - 20} more"] if len(header) > 20 else names)


def candidates(field: str, header: Sequence[str]) -> list[str]:
    """The headings with the best claim to be `field`."""
    claims = [heading for heading in header if _FIELD_OF.get(key(heading)) == field]
    if claims:
        best = min(map(key, claims), key=_RANKED[field].index)
        return [heading for heading in claims if key(heading) == best]
    if field not in _WORDS:
        return []
    unknown = (heading for heading in header if key(heading) not in _FIELD_OF)
    return [heading for heading in unknown if re.match(_WORDS[field], _words(heading[:100]))]


def name_columns(
    header: Sequence[str], given: Mapping[str, str] | None, label: str
) -> dict[str, str]:
    """Our name -> the file's. Where two headings could be the rating, neither is taken."""
    for field in given or {}:
        if field not in FIELDS:
            raise InputError(
                f"--column {field}=...: say {listed(list(FIELDS), 'or')} before the =."
            )
    columns = {field: find(header, wanted, label) for field, wanted in (given or {}).items()}
    for field in _SPELLINGS:
        found = candidates(
            field, [heading for heading in header if heading not in columns.values()]
        )
        if found and (len(found) == 1 or field != "rating"):
            columns.setdefault(field, found[0])
    if "date" in columns:
        columns.setdefault("time", columns["date"])
        if columns["time"] == columns["date"]:
            del columns["date"]
    return columns


def find_header(
    rows: Sequence[Sequence[str | None]], given: Mapping[str, str] | None
) -> tuple[tuple[int, int], int]:
    """How good the likeliest header among `rows` is, and its place. Titles may come before it."""
    known = _FIELD_OF | {key(heading): field for field, heading in (given or {}).items()}

    def merit(row: Sequence[str | None]) -> tuple[int, int]:
        cells = [cell for cell in row if cell and cell.strip()]
        return len({known.get(key(cell)) for cell in cells} - {None}), len(cells)

    best, place = (0, 0), 0
    for number, row in enumerate(rows[:HEADER_ROWS]):
        found = merit(row)
        # A row of data may be wider than the header, so width counts only against a title.
        if found[0] > best[0] or (found > best and best[1] < 2):
            best, place = found, number
        if best[0] >= 3:
            break
    return best, place


def distinct(headings: Iterable[str | None]) -> list[str]:
    """Headings trimmed, with a number added to the blank and the repeated."""
    names: dict[str, None] = {}
    for number, heading in enumerate(headings, 1):
        name = (heading or "").strip()
        while not name or name in names:
            name = f"{name or 'column'} ({number})"
        names[name] = None
    return list(names)
