"""Which of a file's columns is which of ours."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from nextpour.errors import InputError, Message, Option
from nextpour.reading.tables import DRINK_SCHEMA, Hints, ReadReport
from nextpour.text import listed

HEADER_ROWS = 50  # how far down a header may be

# Spellings as `key` gives them, the surest first.
_SPELLINGS = {
    "user": "user userid uid username reviewprofilename userprofilename profilename reviewer "
    "reviewerid reviewername customer customerid member memberid drinker taster rater person "
    "client clientid buyer customeremail customername email",
    "beer": "bid untappdid beerid beerbeerid itemid iid productid movieid beer item bier biere "
    "cerveza cerveja birra piwo pivo product drink title sku lineitemsku",
    "name": "beername lineitemname itemname productname drinkname name nameofbeer biername naam "
    "nom nombre nome nazwa nazev",
    "brewery": "brewery breweryname brewer brewername beerbrewery brewedby producer brewingcompany "
    "brauerei brouwerij brasserie cerveceria cervejaria birrificio browar pivovar brand "
    "breweryid brewerid beerbrewerid",
    "style": "style beerstyle beertype stylename substyle type stil bierstil sorte stijl estilo "
    "stile styl kind category",
    "abv": "abv beerabv alcohol alcoholbyvolume alcoholcontent alc alcvol strength alkohol alcool "
    "teor teoralcoolico graduacion",
    "ibu": "ibu beeribu ibus",
    "rating": "myrating myscore yourrating yourscore rating ratingscore reviewoverall userrating "
    "authrating overallrating overallscore totalscore score stars overall ratings bewertung "
    "punkte beoordeling cijfer puntuacion voto grade mark points thumbs thumb liked",
    "crowd_rating": "crowdrating globalratingscore globalrating crowdscore untappdrating "
    "untappdscore ratinguntappd communityrating averagerating avgrating averagescore avgscore "
    "globalweightedratingscore",
    "time": "time createdat timestamp datetime reviewtime reviewtimeunix unixreviewtime ratedat ts",
    "date": "date reviewdate checkindate daterated datetried datetasted when datum fecha "
    "firstcheckin firstcreatedat firsthad recentcheckin recentcreatedat lastcheckin lasthad",
    "text": "text reviewtext review tastingnotes comment comments notes",
    "description": "description beerdescription desc",
    "url": "beerurl untappdurl untappdlink untappd url link",
    "price": "price cost preis prijs prix precio preco prezzo",
    "size": "size servingsize pour",
    "quantity": "quantity qty lineitemquantity quantityordered",
    "section": "section menusection",
    "status": "status availability",
}
_RANKED = {field: spellings.split() for field, spellings in _SPELLINGS.items()}
_FIELD_OF = {spelling: field for field, ranked in _RANKED.items() for spelling in ranked}
FIELDS = tuple(field for field in _SPELLINGS if field not in ("date", "url"))
_NAMES_BESIDE_AN_ID = ("beer", "product", "item", "drink")
# A heading of someone's own, such as "Sam's score", is known by a word in it.
_WORDS = {
    "rating": r"(?!.*\b(?:count|number|num|total|date|id|avg|average|global|crowd|untappd)\b)"
    r"(?!.*\b(?:weighted|brewery|venue)\b)"
    r".*\b(?:rating|score|stars)\b",
    "crowd_rating": r"beer (?:rating|score)$",
    "date": r"(?!.*\b(?:birth|brew|bottl|can|best|expir|releas|join))"
    r".*\b(?:date|first check ?in)\b",
    "abv": r".*\babv\b",
    "style": r".*\bstyle\b(?! id)",
}
_UNIT = re.compile(r"[(\[][^)\]]*(?:[\d%]|utc|local)[^)\]]*[)\]]|(?:/|out of|\b[01] ?[-–]) ?\d+$")
_TOP = re.compile(r"(?:/|out of|max|\b[01] ?(?:[-–]|to)) ?([1-9]\d{0,2})\b")
_UNTAPPD_ONLY = {"bid", "ratingscore", "globalratingscore", "checkinid", "checkinurl"}
# What an object inside a JSON row can speak for. A beer's `created_at` is no check-in's.
_NESTED = {
    "beer": {*DRINK_SCHEMA, "description", "url"},
    "brewery": {"brewery"},
    "style": {"style"},
    "user": {"user"},
    "rating": {"rating", "crowd_rating"},
}
_WRAPPERS = ("checkin", "fields", "attributes", "node", "data")  # each holds the row itself

# Untappd's export has always started with these, and had the others round the check-in's link.
_EXPORT_START = ("beer_name", "brewery_name", "beer_type", "beer_abv", "beer_ibu")
_EXPORT_FROM_LINK = {-2: "rating_score", -1: "created_at", 0: "checkin_url", 1: "beer_url"}
_EXPORT_CROWD = (32, 27)  # the width of the form that has the crowd's score, and its place
_CHECK_IN_LINK = re.compile(r"https?://(?:www\.)?untappd\.com/(?:c|user/[^/]+/checkin)/\d+")
# MovieLens's layout, which most research sets copy: two ids, a rating and perhaps a time.
_BARE_RATING = re.compile(
    r"(?:(?=[\w-]*\d)[\w-]+\t){2}-?\d{1,3}(?:[.,]\d+)?(?:\t(?:\d{9,}(?:\.0)?|\d{4}-\d\d-.*))?"
)


@lru_cache(maxsize=4096)
def _words(heading: str) -> str:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", heading)).casefold()
    return " ".join(re.findall(r"[^\W_]+", _UNIT.sub("", plain.strip()) or plain))


@lru_cache(maxsize=4096)
def key(heading: str) -> str:
    """A heading without case, accents, spaces or units: "ABV (%)" is "abv".

    A path into JSON is spelled as its flat heading would be: "beer.beer_abv" is "beerabv".
    """
    whole = _words(heading[:100]).replace(" ", "")
    if whole in _FIELD_OF or "." not in heading[:100]:
        return whole
    *path, leaf = map(key, heading[:100].split("."))
    parents = [name for name in path if name not in _WRAPPERS]
    if not parents:
        return leaf
    if parents[0] == "beer" and leaf == "ratingscore":  # Untappd has the drinker's one level up
        return "globalratingscore"
    for name in (parents[-1] + leaf, leaf):
        if all(_FIELD_OF.get(name) in _NESTED.get(_FIELD_OF.get(p, ""), ()) for p in parents):
            return name
    return whole


def holds_columns(name: str) -> bool:
    """Whether an object under this name in a JSON row has cells for us. A venue has none."""
    return key(name) in _WRAPPERS or _FIELD_OF.get(key(name)) in _NESTED


def stated_top(heading: str) -> float | None:
    """The 10 of "Score (out of 10)"."""
    found = _TOP.search(heading.casefold().replace("_", " "))
    return float(found[1]) if found else None


def is_untappd(header: Iterable[str]) -> bool:
    """Whether the headings are Untappd's own."""
    keys = set(map(key, header))
    return "untappdid" in keys or ("beername" in keys and bool(keys & _UNTAPPD_ONLY))


def is_venue_feed(header: Iterable[str]) -> bool:
    """Whether the headings are Untappd for Business's, whose `rating` is the crowd's."""
    return {"untappdid", "rating", "createdat"} <= set(map(key, header))


def match(header: Sequence[str], wanted: str) -> str | None:
    """The heading that the user means by `wanted`; "taste" finds a dump's "review/taste"."""
    if wanted in header:
        return wanted
    spellings = (key(wanted), "review" + key(wanted))
    return next((found for name in spellings for found in header if key(found) == name), None)


def find(header: Sequence[str], wanted: str, label: str) -> str:
    """As `match`, for a column that must be there."""
    if (found := match(header, wanted)) is None:
        raise InputError(
            f"{label} has no column '{wanted}'.", f"Name one of these: {shown(header)}."
        )
    return found


def require_headings(hints: Hints, reports: Sequence[ReadReport]) -> None:
    """Refuse a heading in shared hints that none of the files had."""
    header = [name for report in reports for name in (*report.columns.values(), *report.unused)]
    for wanted in (hints.column or {}).values():
        if match(header, wanted) is None:
            labels = listed([report.label for report in reports], "or")
            raise InputError(
                f"There is no column '{wanted}' in {labels}.",
                f"Name one of these: {shown(list(dict.fromkeys(header)))}." if header else "",
            )


def shown(header: Sequence[str]) -> str:
    """Headings, short enough for a message."""
    names = [f"'{heading[:30]}'" for heading in header[:20]]
    return listed([*names, f"{len(header) - 20} more"] if len(header) > 20 else names)


def candidates(field: str, header: Sequence[str]) -> list[str]:
    """The headings with the best claim to be `field`, the likeliest first."""
    claims = [heading for heading in header if _FIELD_OF.get(key(heading)) == field]
    if claims:
        best = min(map(key, claims), key=_RANKED[field].index)
        return [heading for heading in claims if key(heading) == best]
    if field not in _WORDS:
        return []
    unknown = (heading for heading in header if key(heading) not in _FIELD_OF)
    found = [heading for heading in unknown if re.match(_WORDS[field], _words(heading[:100]))]
    return sorted(found, key=_is_inside_beer)


def _is_inside_beer(heading: str) -> bool:
    """A rating in a JSON row's `beer` is likelier the crowd's than the drinker's."""
    return "beer" in map(key, heading[:100].split(".")[:-1])


def name_columns(
    header: Sequence[str], given: Mapping[str, str] | None, label: str, shared: bool = False
) -> dict[str, str]:
    """Our name -> the file's. Where two headings could be the rating, neither is taken."""
    columns = {}
    for field, wanted in (given or {}).items():
        if field not in FIELDS:
            raise InputError(
                f"There is no field '{field}' to give a column to.",
                f"Say {listed(list(FIELDS), 'or')}, as in {{option}}.",
                Option("column", {"rating": wanted}),
            )
        if not shared or match(header, wanted):
            columns[field] = find(header, wanted, label)
    for field in _SPELLINGS:
        found = candidates(
            field, [heading for heading in header if heading not in columns.values()]
        )
        if found and (len(found) == 1 or field != "rating"):
            columns.setdefault(field, found[0])
    if key(columns.get("beer", "")).endswith("id"):  # beside "Product ID", "Product" is the name
        spare = [heading for heading in header if heading not in columns.values()]
        if worded := [heading for heading in spare if key(heading) in _NAMES_BESIDE_AN_ID]:
            columns.setdefault("name", worded[0])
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


def implied_header(
    rows: Sequence[Sequence[str | None]], label: str
) -> tuple[list[str], int, Message] | None:
    """For rows with no header in a layout that is known by sight: headings, first row, a note."""
    cells = [[(cell or "").strip() for cell in row] for row in rows]
    filled = [sum(map(bool, row)) for row in cells]
    start = next((at for at, count in enumerate(filled) if count > 2), None)  # after any titles
    if start is None:
        return None
    first = cells[start]
    link = next((at for at, cell in enumerate(first) if _CHECK_IN_LINK.fullmatch(cell)), 0)
    fits = [bool(_BARE_RATING.fullmatch("\t".join(r)[:200].strip())) for r in cells[start:] if r]
    if link >= len(_EXPORT_START) + 2:
        names = dict(enumerate(_EXPORT_START))
        names |= {link + step: name for step, name in _EXPORT_FROM_LINK.items()}
        if len(first) == _EXPORT_CROWD[0]:
            names[_EXPORT_CROWD[1]] = "global_rating_score"
        layout = "those of Untappd's export"
    elif fits[0] and 2 * sum(fits) > len(fits) and 2 not in filled[:start]:
        fields = ["user", "beer", "rating", "time"][: filled[start]]
        names = dict(enumerate(fields, first.index(next(filter(None, first)))))
        layout = listed(fields)
    else:
        return None
    note = Message(f"{label} has no header, so its columns were taken for {layout}.")
    return distinct(map(names.get, range(len(first)))), start, note


def distinct(headings: Iterable[str | None]) -> list[str]:
    """Headings trimmed, with a number added to the blank and the repeated."""
    names: dict[str, None] = {}
    for number, heading in enumerate(headings, 1):
        name = (heading or "").strip()
        while not name or name in names:
            name = f"{name or 'column'} ({number})"
        names[name] = None
    return list(names)
