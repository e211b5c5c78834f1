"""Labelled segments and the cells of tables, gathered into one record for each thing on sale."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from nextpour.beer.words import CACHED, fold, word_set
from nextpour.reading.menus.figures import CROSSES, Figure, diet_marks, find_figures, pour_size
from nextpour.reading.menus.gone import is_another_time, is_gone_word, only_says_gone, says_gone
from nextpour.reading.menus.lines import Line, Piece
from nextpour.reading.menus.names import is_marked_brewery, is_style
from nextpour.reading.menus.network import Matrix
from nextpour.reading.menus.roles import AHEAD, Layout, Role
from nextpour.reading.menus.segments import Segment, has_tap, plain, split_line
from nextpour.reading.menus.sizes import as_size, cell_size, heading_sizes
from nextpour.reading.menus.words import HEADINGS, Phrase, phrase

_BREWERIES, _STYLES = (Role.BREWERY, Role.BREWERY_AHEAD), (Role.STYLE, Role.STYLE_AHEAD)
_YES = word_set("y yes true 1 x ja j oui si sim ano")
_NO = word_set("n no false 0 nein nee non nao ne")
_CROSSES = frozenset(f"{CROSSES}×☐🔴")
_NO_ANSWER = "-–—?./_❓ "
_BADGE_FIRST = re.compile(r"([^!:]{3,20})[!:][ –—-]+(?=\w)")  # "Guest tap! – "
_NOTE_LAST = re.compile(r"(?<=\S) (?:[(\[]|[–—-] )([^()\[\]]+?)[)\]]?$")  # " (GF)", " - sold out"
_BARE_STRENGTH = re.compile(r"^(\d\d?[.,]\d+) (?![%\d])|[ ,](\d\d?[.,]\d+)$")


@dataclass
class Heading:
    text: str
    line: int
    rank: float  # lower is more prominent; 0 if the form does not show it
    figures: tuple[Figure, ...] = ()
    is_brewery: bool = False
    above: "Heading | None" = None  # the heading before it


@dataclass(slots=True)
class Record:
    name: str = ""
    brewery: str = ""
    style: str = ""
    run_on: str = ""  # the name and style as they stand, where they are side by side
    description: str = ""
    details: list[str] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    heading: Heading | None = None
    beer: str = ""  # its id
    url: str = ""
    is_gone: bool = False
    is_alcohol_free: bool = False  # by its heading
    in_table: bool = False
    name_chance: float = 1.0
    brewery_chance: float = 1.0
    swap_chance: float = 0.0  # that the name is the brewery's
    brewery_leads: bool = False


def is_row(line: Line) -> bool:
    """Whether the line's cells already know their fields."""
    return any(piece.field in ("name", "id") for piece in line.pieces)


class Gatherer:
    """Takes a menu's lines in order."""

    def __init__(self) -> None:
        self.records: list[Record] = []
        self.headings: list[Heading] = []
        self._open: Record | None = None
        self._ahead = Record()

    def add_row(self, number: int, line: Line, following: Sequence[Line]) -> None:
        self._open = None
        cells = _filled_cells(line)
        if len(cells) == 1 and _heads_rows(cells[0], following):
            self._add_heading(Heading(cells[0].text.strip(), number, 0))
            return
        record = Record(lines=[number], in_table=True, heading=self._heading())
        record.is_gone = bool(line.gone)
        is_whole = {"brewery", "abv"} <= {piece.field for piece in line.pieces}
        for piece in cells:
            _fill(record, piece, is_whole, number)
        if not (record.name or record.beer) and record.brewery:
            record.name = record.style  # a brewery's only lager may have no name
        if record.name or record.beer:
            self.records.append(record)

    def add_line(
        self,
        number: int,
        line: Line,
        glued: bool,
        roles: tuple[Role, ...],
        chances: Sequence[Sequence[float]],
    ) -> None:
        segments = split_line(line, glued)
        if Role.NAME not in roles and roles[0] in (Role.HEADING, Role.BREWERY_HEADING):
            figures = tuple(figure for segment in segments for figure in segment.figures)
            first = segments[0]
            named = not first.is_serving or len(figures) < 3 or phrase(first.text).only(*HEADINGS)
            text = _text(line, first, segments[-1]) if first.text and named else ""
            is_brewery = roles[0] == Role.BREWERY_HEADING and Role.HEADING not in roles
            self._add_heading(Heading(text, number, _rank(line), figures, is_brewery))
            return
        before = len(self.records)
        for part in _parts(line, glued, roles):
            if part.role == Role.NAME:
                self._open, self._ahead = self._ahead, Record()
                self._open.heading = self._heading()
                self._open.brewery_leads = bool(self._open.brewery)
                self._open.swap_chance = _chance(chances[part.start], Role.BREWERY)
                self.records.append(self._open)
            record = self._open if part.role < Role.BREWERY_AHEAD else self._ahead
            if record is self._open and record and self._ahead.figures:  # they were not ahead
                record.figures += self._ahead.figures
                self._ahead.figures = []
            if record is None or part.role == Role.OTHER:
                continue
            _add(record, part, chances[part.start])
            if line.gone:
                record.is_gone |= _holds_mark(line, segments, part)
            if number not in record.lines[-1:]:
                record.lines.append(number)
        # What opens a line of several drinks, as in "Oak: Sun Dog, Low Tide", is said of them all.
        for record in self.records[before + 1 :] if roles[0] != Role.NAME else ():
            if segments[roles.index(Role.NAME)].joint == "colon":
                record.brewery = record.brewery or self.records[before].brewery
                record.is_gone |= self.records[before].is_gone and not line.gone

    def _heading(self) -> Heading | None:
        return self.headings[-1] if self.headings else None

    def _add_heading(self, heading: Heading) -> None:
        self._open, self._ahead = None, Record()
        heading.above = self._heading()
        if heading.above and not any(map(str.isalpha, heading.text)):  # the sizes of its columns
            heading.text, heading.rank = heading.above.text, heading.above.rank
            heading.is_brewery, heading.above = heading.above.is_brewery, heading.above.above
        self.headings.append(heading)


def gather(lines: Sequence[Line], layout: Layout, roles: list[Role], chances: Matrix) -> Gatherer:
    gatherer, free, listed = Gatherer(), 0, chances.tolist()
    edges = [*layout.starts.tolist(), len(roles)] if roles else []
    for number, line in enumerate(lines):
        if is_row(line):
            gatherer.add_row(number, line, lines[number + 1 : number + 2])
        elif free < len(layout.lines) and line is layout.lines[free]:
            span, free = slice(edges[free], edges[free + 1]), free + 1
            segments = layout.segments[span]
            is_title = number + 1 < len(lines) and lines[number + 1].is_header
            if is_title and not any(
                f.kind in ("abv", "price") for s in segments for f in s.figures
            ):
                roles[span] = [max(roles[span][0], Role.HEADING)] * len(segments)
            if not line.is_header:
                gatherer.add_line(number, line, layout.glued, tuple(roles[span]), listed[span])
    breweries = [heading for heading in gatherer.headings if heading.is_brewery]
    if len(breweries) == 1:  # alone, it may as well be the bar's name
        breweries[0].is_brewery = is_marked_brewery(phrase(breweries[0].text))
    return gatherer


def _chance(chances: Sequence[float], role: Role) -> float:
    """A brewery's is that of being one on either side of its name."""
    return chances[_BREWERIES[0]] + chances[_BREWERIES[1]] if role in _BREWERIES else chances[role]


class _Part(NamedTuple):
    """What a run of segments with one role gives to its record."""

    start: int
    stop: int
    role: Role
    text: str
    has_words: bool
    figures: list[Figure]
    is_gone: bool
    run_on: str


@lru_cache(CACHED)
def _parts(line: Line, glued: bool, roles: tuple[Role, ...]) -> list[_Part]:
    segments, parts = split_line(line, glued), []
    for start, stop, role in _runs(roles):
        run, run_on = segments[start:stop], ""
        text = _text(line, run[0], run[-1])
        if role == Role.STYLE and start and roles[start - 1] <= Role.NAME_MORE:
            name_start = max((at for at in range(start) if roles[at] == Role.NAME), default=0)
            run_on = _text(line, segments[name_start], run[-1])
        if role == Role.BREWERY and diet_marks(text) and not is_marked_brewery(phrase(text)):
            role = Role.DETAIL  # "may contain lactose"
        if role == Role.BREWERY_AHEAD and _is_list_label(run, segments[stop:]):
            role = Role.DETAIL_AHEAD
        is_gone = (role == Role.NAME and line.pieces[run[0].piece].struck) or _marks_gone(run, role)
        parts.append(
            _Part(start, stop, role, text, bool(run[0].text), _figures(run, role), is_gone, run_on)
        )
    return parts


def _is_list_label(run: Sequence[Segment], after: Sequence[Segment]) -> bool:
    """As 'On now:' is, before the drinks of its line."""
    has_colon = bool(after) and after[0].joint == "colon"
    return has_colon and phrase(run[0].text).only("beer heading")


def _holds_mark(line: Line, segments: Sequence[Segment], part: _Part) -> bool:
    """Whether a sold-out mark opens the line, or stands between the part's start and the next."""
    places = [(0, 0), *((s.piece, s.start) for s in segments[1:]), (len(line.pieces), 0)]
    within = (places[part.start] <= mark < places[part.stop] for mark in line.gone)
    return (0, 0) in line.gone or any(within)


def _figures(run: Sequence[Segment], role: Role) -> list[Figure]:
    figures = [figure for segment in run for figure in segment.figures]
    if role == Role.DESCRIPTION:
        # A sentence's numbers are no prices, and its percentages are a last resort.
        kept = (f for f in figures if f.kind not in ("number", "size") or f in run[-1].figures)
        return [f._replace(text="in prose") if f.kind == "abv" else f for f in kept]
    if role == Role.NAME and not run[0].text:
        return [figure for figure in figures if figure.kind != "number"]
    return figures


def _marks_gone(run: Sequence[Segment], role: Role) -> bool:
    others = [
        segment.text
        for segment in run[role == Role.NAME :]
        if segment.joint != "comma" and not has_tap(segment)  # "2. Empty" is another tap
    ]
    return (role != Role.DESCRIPTION or len(run) == 1) and any(
        only_says_gone(text) or is_gone_word(text) for text in others
    )


def _runs(roles: Sequence[Role]) -> Iterator[tuple[int, int, Role]]:
    """Neighbours of one role as one. On a line with a name, all else belongs to that line's."""
    names = [at for at, role in enumerate(roles) if role == Role.NAME]
    mended = list(roles)
    for at, role in enumerate(roles if names else ()):
        if at < names[0] and not Role.BREWERY_AHEAD <= role <= Role.DETAIL_AHEAD:
            mended[at] = (
                Role(role + AHEAD) if role in (Role.BREWERY, Role.STYLE) else Role.DETAIL_AHEAD
            )
        elif at > names[-1] and role >= Role.BREWERY_AHEAD:
            mended[at] = Role(min(role - AHEAD, Role.DETAIL))
    start = 0
    for stop in range(1, len(mended) + 1):
        role = mended[start]
        joins = Role.NAME_MORE if role == Role.NAME else role
        if stop == len(mended) or mended[stop] != joins or role in (Role.DETAIL, Role.DETAIL_AHEAD):
            yield start, stop, role
            start = stop


def _text(line: Line, first: Segment, last: Segment) -> str:
    """The line from one segment to another, with a bracket closed that they leave open."""
    texts = [plain(piece.text) for piece in line.pieces[first.piece : last.piece + 1]]
    texts[-1] = texts[-1][: last.stop]
    texts[0] = texts[0][first.start :]
    text = " ".join(texts)
    return text + ")" * (text.count("(") > text.count(")"))


def _rank(line: Line) -> float:
    return line.level or (round(4 / line.size) if line.size else 0)


def _add(record: Record, part: _Part, chances: Sequence[float]) -> None:
    role, text = part.role, part.text
    record.figures += part.figures
    record.is_gone |= part.is_gone
    record.run_on = part.run_on or record.run_on
    if role == Role.NAME:
        record.name, record.name_chance = text, _chance(chances, role)
    elif role == Role.NAME_MORE and not record.style and not record.description:
        record.name = f"{record.name} {text}"
    elif role in _BREWERIES and not record.brewery and part.has_words:
        record.brewery, record.brewery_chance = text, _chance(chances, role)
    elif role in _STYLES and part.has_words and not phrase(record.style).has_noun:
        record.style = text
    elif role == Role.DESCRIPTION:
        record.description = f"{record.description} {text}".strip()
    elif part.has_words:
        record.details.append(text)


def is_heading(words: Phrase) -> bool:
    """Whether these words head a list wherever they stand, as 'On tap' and 'Stouts' do."""
    if words.only(*HEADINGS, "sold out") or is_another_time(words):
        return True
    return (
        is_style(words)
        and words.words[-1].endswith("s")
        and not words.words[-1].endswith(("pils", "helles", "ss"))
    )


def _filled_cells(line: Line) -> list[Piece]:
    return [piece for piece in line.pieces if piece.text.strip()]


def _heads_rows(cell: Piece, following: Sequence[Line]) -> bool:
    """Whether a row's only cell is a heading. 'Stout' is one over a row that has its figures."""
    if cell.field not in ("name", "id"):
        return not cell.text.strip().isdecimal()
    words = phrase(cell.text[:80])
    below = (piece.field for line in following for piece in _filled_cells(line))
    return is_heading(words) or (is_style(words) and not {"abv", "price"}.isdisjoint(below))


def _answer(text: str) -> str:
    """A cell as a word: a cross is no, a dash is nothing, and a tick or any other sign is yes."""
    if words := fold(text[:12]):
        return words
    return "n" if _CROSSES.intersection(text) else "y" if text.strip(_NO_ANSWER) else ""


def _fill(record: Record, cell: Piece, is_whole: bool, number: int) -> None:
    """Put a table's cell in its place."""
    text, _, rest = cell.text.strip().partition("\t")
    field = cell.field
    if field == "name":
        _fill_name(record, text, rest, is_whole)
        record.is_gone |= cell.struck
    elif field in ("style", "abv"):
        style, figures = _style_and_strength(text, field)
        record.style = style if field == "style" and style else record.style or style
        record.figures += figures
    elif field in ("price", "size", "ibu", "crowd"):
        record.figures += _cell_figures(cell.text, field, cell.heading)
    elif field in ("brewery", "description", "url", "id"):
        setattr(record, "beer" if field == "id" else field, text)
        found = find_figures(text[:300] * (field == "description" and "%" in text))
        record.figures += [
            m.figure._replace(text="in prose") for m in found if m.figure[0] == "abv"
        ]
    elif field == "section":
        record.heading = Heading(text, number, 0, above=record.heading)
    elif field == "marks":
        record.figures += [mark.figure for mark in diet_marks(text)]
    elif field in ("vegan", "gluten-free", "contains-lactose"):
        stated = _answer(text) in {*_YES, "v"} or bool(diet_marks(text))
        record.figures += [Figure("diet", 0, field)] * stated
    elif field == "status":
        answer = _answer(text)
        record.is_gone |= answer == "n" or is_gone_word(answer) or says_gone(text)
    elif field in ("available", "sold out"):
        record.is_gone |= _answer(text) in (_NO if field == "available" else _YES) or says_gone(
            text
        )
    if field in ("price", "other", "abv") and not text[-1:].isdigit():
        record.is_gone |= phrase(text[:30]).only("sold out")
    elif field == "description" and len(text) < 30:
        record.is_gone |= only_says_gone(text)


def _fill_name(record: Record, text: str, rest: str, is_whole: bool) -> None:
    """Beside a brewery and a strength, a name is taken as it stands. Else it may hold figures."""
    if (badge := _BADGE_FIRST.match(text)) and phrase(badge[1]).only("badge", "serving"):
        text = text[badge.end() :]
    if note := _NOTE_LAST.search(text[-40:]):
        marks = diet_marks(note[1])
        is_gone = only_says_gone(note[1])
        if is_gone or (marks and sum(m.stop - m.start + 2 for m in marks) >= len(note[1])):
            record.figures += [mark.figure for mark in marks]
            record.is_gone |= is_gone
            text = text[: -len(note[0])]
    segments = [] if is_whole and not rest else split_line(Line((Piece(text), Piece(rest))))
    figured = [at for at, segment in enumerate(segments) if segment.figures or segment.piece]
    if not figured or not segments[0].text:
        record.name = text
        return
    last = max(figured[0] - segments[figured[0]].piece, 0)
    record.name = _text(Line((Piece(text), Piece(rest))), segments[0], segments[last])
    for segment in segments:
        record.figures += segment.figures
    for segment in segments[last + 1 :]:
        if is_style(phrase(segment.text)) and not record.style:
            record.style = segment.text
        else:
            record.description = f"{record.description} {segment.text}".strip()


@lru_cache(CACHED)
def _style_and_strength(text: str, field: str) -> tuple[str, list[Figure]]:
    """The two may share a cell, under either heading."""
    if field == "abv" and (bare := _cell_figures(text, field, "")) and len(text) < 7:
        return "", bare
    marked = text if "%" in text else _BARE_STRENGTH.sub(r" \1\2% ", text)
    found = [match for match in find_figures(marked) if match.figure.kind == "abv"]
    if not found:
        is_one = field == "style" or is_style(phrase(text[:60]))
        return text if is_one else "", _cell_figures(text, field, "") if field == "abv" else []
    rest = f"{marked[: found[0].start]} {marked[found[0].stop :]}".strip(" -–/|,;()")
    return rest if field == "style" or phrase(rest).has_noun else "", [found[0].figure]


@lru_cache(CACHED)
def _cell_figures(text: str, field: str, heading: str) -> list[Figure]:
    text = text.replace("°", "%") if field == "abv" else text
    segments = split_line(Line((Piece(text[:200]),)))
    figures = [figure for segment in segments for figure in segment.figures]
    if field == "crowd" and (score := re.match(r"\W*([0-5](?:[.,]\d+)?)(?!\d)", text)):
        return [Figure("crowd", float(score[1].replace(",", ".")))]
    if field == "abv" and (strength := re.fullmatch(r"\s*\d\d?[.,]\d{3,}\s*", text)):
        return [Figure("abv", round(float(strength[0].replace(",", ".")), 3), "bare")]
    if field == "size":
        bare = (cell_size(f.value, heading) for f in figures if f.kind in ("number", "tap"))
        return [*(f for f in figures if f.kind == "size"), *chain.from_iterable(bare)]
    unit = "bare" if field == "abv" else next(iter(re.findall("[$£€¥]", heading)), "")
    named = [
        figure._replace(kind=field, text=unit) if figure.kind in ("number", "tap") else figure
        for figure in figures
    ]
    size = pour_size(heading) if field == "price" else None
    sizes = [size] if size else list(map(as_size, heading_sizes(heading)))
    return [*sizes, *(f for f in named if f.kind in (field, "size"))]
