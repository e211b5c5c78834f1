"""What says that a drink is not on offer: a cross, a stroke through it, or words."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import islice

from nextpour.beer.words import fold, word_set
from nextpour.reading.menus.fields import exact_field
from nextpour.reading.menus.figures import CROSSES, diet_marks, find_figures, pour_size
from nextpour.reading.menus.lines import Line, Piece
from nextpour.reading.menus.segments import plain
from nextpour.reading.menus.words import HEADINGS, Phrase, phrase, word_lists

_SIGN = re.compile(f"[~{CROSSES}]")
_CROSS = re.compile(f"[{CROSSES}]\ufe0f?")
# "2 ✕ 330ml", "Hollow Oak ✖ Low Tide"
_TIMES = re.compile(r"(?<=\d) ?[✕✖]\ufe0f? ?(?=\d)|(?<=[^\W\d]) ?[✕✖]\ufe0f? ?(?=[^\W\d])")
_LONE_CROSS = re.compile("[❌🚫⛔✗✘]\ufe0f?")  # the others close a page's windows
_MOST_CARD_LINES = 8
_MOST_MARKS = 8  # in a line; more are an ornament
_TICK = re.compile("[✓✔✅☑]")
_KEY = re.compile(rf"[{CROSSES}]\ufe0f?\)? ?(?:=|means\b)(?P<meaning>[^|,;]*)")
_STROKE = re.compile(r"~~(.+?)~~|(?<![\w~])~([^\s~][^~]*?(?<=\S))~(?![\w~])")
# Only at the end or in brackets: "S/O to our neighbours" is a shout-out.
# After a label, as in "IBU : s/o", it is the French for n/a.
_SHORTHAND = re.compile(
    r"(?<=[ (\[])(?:OOS|(?<!: )(?<!IBU )(?:S/O|s/o))(?=[)\]]|[.!]?$)", re.MULTILINE
)
_CELLS = re.compile(r"\t|  +|\|")
_DIETS = ("vegan", "gluten-free", "contains-lactose")
# These say so only on their own.
_GONE = word_set("out gone off empty finished done oos aus leer op fini slut") | {"s o"}
_OPENING, _CLOSING = " \t-–—|•·,;:*_([", "!.*_)]"
_LONGEST_CLAUSE = 8  # words, before a mark
_LONGEST_REMARK, _LONGEST_LINE = 80, 300  # characters


def says_gone(text: str) -> bool:
    """Whether a heading or a status says so, among whatever else."""
    words = phrase(text[:_LONGEST_REMARK])
    return "sold out" in words.listed or is_another_time(words)


def only_says_gone(text: str) -> bool:
    words = phrase(text[:_LONGEST_REMARK])
    return words.only("sold out") or is_another_time(words)


def is_gone_word(text: str) -> bool:
    return fold(text) in _GONE


def is_another_time(words: Phrase) -> bool:
    """'Next week on tap' and 'Last week's beers', but not 'New since last week'."""
    return "not now" in words.listed and words.only("not now", "beer heading", "time", "linking")


def has_sign(text: str) -> bool:
    """Whether it has a cross, a stroke or shorthand, which only the whole menu can explain."""
    is_crossed = not text.isascii() and _CROSS.search(text)
    return bool(is_crossed or ("~" in text and _STROKE.search(text)) or _has_shorthand(text))


def _has_shorthand(text: str) -> bool:
    return ("S/O" in text or "s/o" in text or "OOS" in text) and bool(_SHORTHAND.search(text))


def with_gone_marked(lines: Sequence[Line]) -> Sequence[Line]:
    """The lines with such marks noted, and taken out where they would pass for part of a name."""
    whole = "\n".join([piece.text for line in lines for piece in line.pieces])
    if ("~" in whole or not whole.isascii()) and _SIGN.search(whole):
        lines = _with_crosses_noted(
            [_struck(_with_replaced(line, _TIMES, " x ")) for line in lines]
        )
    if is_short := _has_shorthand(whole):
        lines = [_with_replaced(line, _SHORTHAND, "SOLD OUT") for line in lines]
    if is_short or not _telling_words().isdisjoint(fold(whole).split()):
        lines = [_with_words_noted(line) for line in lines]
    return lines


@cache
def _telling_words() -> frozenset[str]:
    """The longest word of each mark. Most menus have none, and need no closer look."""
    return frozenset(max(fold(mark).split(), key=len) for mark in word_lists()["gone"])


def with_cross_attached(block: list[Line]) -> list[Line]:
    """A block of a page, in which a cross on its own line speaks of the other lines."""
    if not 1 < len(block) <= _MOST_CARD_LINES:
        return block
    others = [line for line in block if not _LONE_CROSS.fullmatch(line.text)]
    if len(others) != len(block) - 1 or sum("%" in line.text for line in others) > 1:
        return block
    if any(exact_field(line.text) in _DIETS or _TICK.search(line.text) for line in others):
        return block
    return [line._replace(gone=((0, 0),)) for line in others]


def _with_replaced(line: Line, old: re.Pattern[str], new: str) -> Line:
    pieces = (piece._replace(text=old.sub(new, piece.text)) for piece in line.pieces)
    return line._replace(pieces=tuple(pieces))


def _struck(line: Line) -> Line:
    if any(_STROKE.search(piece.text) for piece in line.pieces):
        return line._replace(pieces=tuple(map(_struck_piece, line.pieces)))
    across = _STROKE.search("".join(piece.text for piece in line.pieces))  # cells, or bold type
    if across and _names_something(Phrase(across[0])):
        return line._replace(pieces=tuple(piece._replace(struck=True) for piece in line.pieces))
    return line


def _struck_piece(piece: Piece) -> Piece:
    """A stroke through words takes the drink off. One through a price only takes that away."""
    text, struck = piece.text, piece.struck
    for stroke in reversed(list(islice(_STROKE.finditer(text), _MOST_MARKS))):
        inside = stroke[1] or stroke[2]
        if not _names_something(Phrase(inside)):
            rest = text[: stroke.start()] + text[stroke.end() :]
            text = rest if any(map(str.isdigit, inside)) and rest.strip() else text
        elif not says_gone(inside):
            struck = True
            if piece.field:  # elsewhere the tildes part the text, and may adorn a heading
                text = text[: stroke.start()] + inside + text[stroke.end() :]
    return piece._replace(text=text, struck=struck)


def _names_something(words: Phrase) -> bool:
    """Whether it has a word that is no figure, pour or heading."""
    idle = set[int]().union(*(words.listed.get(name, ()) for name in (*HEADINGS, "serving")))
    return any(at not in idle and w[0].isalpha() and w[2:] for at, w in enumerate(words.words))


def _with_crosses_noted(lines: list[Line]) -> list[Line]:
    meanings = [key["meaning"] for line in lines if (key := _KEY.search(line.text))]
    explained = any(says_gone(text) or is_gone_word(text) for text in meanings)
    noted: list[Line] = []
    in_columns = False
    for line in lines:
        in_columns |= not line.is_header and _heads_diets(line)
        if _KEY.search(line.text):  # as a heading, "❌ = sold out" would take all below it off
            line = line._replace(pieces=())
        elif meanings and not explained:
            pass
        elif any(piece.field in ("name", "id") for piece in line.pieces):
            line = _crossed_row(line)
        elif _CROSS.fullmatch(line.text.strip()):
            if noted and line.form == "text" and not line.gap:  # in place of a price
                noted[-1] = noted[-1]._replace(gone=((0, 0),))
        elif not line.is_header and 0 < len(_CROSS.findall(line.text)) <= _MOST_MARKS:
            line = _crossed(line, in_columns and not explained)
        noted.append(line)
    return noted


def _heads_diets(line: Line) -> bool:
    """Whether it heads columns, set out with spaces, in which a cross answers for a diet."""
    cells = [cell for piece in line.pieces for cell in _CELLS.split(piece.text[:200])]
    fields = set(map(exact_field, cells)) if len(cells) > 1 else set()
    return "name" in fields and not fields.isdisjoint(_DIETS)


def _crossed(line: Line, in_columns: bool) -> Line:
    """The line with its crosses noted, but for those that answer something else: 'Vegan ❌'."""
    texts, gone = [plain(piece.text) for piece in line.pieces], list(line.gone)
    answers = in_columns or bool(_TICK.search(line.text))
    for at, text in enumerate(texts):
        start = 0
        while cross := _CROSS.search(text, start, _LONGEST_LINE):
            left, right, start = text[: cross.start()].rstrip(), text[cross.end() :], cross.end()
            before, after = " ".join([*texts[:at], left]), " ".join([right, *texts[at + 1 :]])
            if _is_answer(before, after) or (answers and any(map(str.isalpha, before))):
                continue
            gone.append((at, len(left) + left.endswith(",")))
            if left.endswith(",") or right.startswith(","):  # one drink of several
                text = texts[at] = f"{left} {right.lstrip()}".replace(" ,", ",")
                start = len(left)
    pieces = (piece._replace(text=text) for piece, text in zip(line.pieces, texts, strict=True))
    return line._replace(pieces=tuple(pieces), gone=tuple(gone)) if gone else line


def _is_answer(before: str, after: str) -> bool:
    """Whether a cross between these says no to a diet or a way of serving."""
    last = before.rstrip(" :?")[-30:]
    words, following = Phrase(last), Phrase(after.strip()[:30])
    if any(mark.stop == len(last) for mark in diet_marks(last)):
        return True
    if following.words and following.words[0] in ("gluten", "lactose", "vegan", "gf", "vg"):
        return bool(words.words) or len(following.words) < 3
    is_pour = last[-1:].isalpha() and len(words.words) - 1 in words.listed.get("serving", ())
    # "£5 pint ❌" and "Guinness Draught ❌" are gone. "£5, growler ❌" is only not sold so.
    label = last[: words.found[-1].start()].rstrip() if is_pour else "x"
    has_price = any(map(str.isdigit, label.rpartition("%")[2]))
    is_second = len(words.listed.get("serving", ())) > 1 and not _prices_lead(before)
    return label[-1:] in "(" or (has_price and (is_second or not label[-1].isdigit()))


def _prices_lead(text: str) -> bool:
    """Whether each pour follows its price, as in '£3 half / £6 pint'."""
    words = Phrase(text.rpartition("%")[2][-_LONGEST_REMARK:])
    first = min(words.listed.get("serving", ()), default=0)
    return first > 0 and words.words[first - 1].isdecimal()


def _crossed_row(line: Line) -> Line:
    """In a column with a heading of its own, such as 'Vegan' or 'Growler', a cross is a no."""
    pieces, gone = list(line.pieces), False
    priced = any(p.field == "price" and any(map(str.isdigit, p.text)) for p in pieces)
    for at, piece in enumerate(pieces):
        if not _CROSS.search(piece.text):
            continue
        if piece.field == "name" and len(_CROSS.findall(piece.text)) <= _MOST_MARKS:
            if _crossed(Line((piece,)), in_columns=False).gone:
                text = _CROSS.sub("", piece.text).replace("()", "").strip(" -–—")
                pieces[at], gone = piece._replace(text=text), True
        elif piece.field == "price":
            gone |= not priced or sum(p.field == "price" for p in pieces) == 1
        elif piece.field == "description" or not piece.heading or at == 0:
            gone |= piece.field not in _DIETS and not any(map(str.isalpha, piece.text))
    return line._replace(pieces=tuple(pieces), gone=((0, 0),) * gone)


def _with_words_noted(line: Line) -> Line:
    """'Sun Dog ausverkauft' as 'Sun Dog'. A mark that stands alone is left to the labeller."""
    pieces, gone = list(line.pieces), list(line.gone)
    for at, piece in enumerate(pieces):
        if piece.field not in ("", "name", "description", "other", "price"):
            continue
        if _telling_words().isdisjoint(fold(piece.text).split()):
            continue
        if not (span := _mark(words := Phrase(plain(piece.text)), is_name=piece.field == "name")):
            continue
        rest = "" if _is_one_pour(piece, line) else _other_pours(words.text, *span)
        if rest is not None:
            pieces[at] = piece._replace(text=rest)
            line = line._replace(pieces=(*line.pieces[:at], pieces[at], *line.pieces[at + 1 :]))
        else:
            before = words.text[: span[0]].rstrip(_OPENING)
            after = words.text[span[1] :].lstrip(_CLOSING if before else _CLOSING + _OPENING)
            pieces[at] = piece._replace(text=before + after)
            gone.append((at, max(len(before) - 1, 0)))
    marked = line._replace(pieces=tuple(pieces), gone=tuple(gone))
    is_changed = len(gone) > len(line.gone) and not line.is_header
    return marked if is_changed and _names_something(Phrase(marked.text[:200])) else line


def _is_one_pour(cell: Piece, row: Line) -> bool:
    """Whether it is the price of one size, in a row where another size has one."""
    others = (one.text for one in row.pieces if one.field == "price" and one is not cell)
    is_pour = cell.field == "price" and bool(pour_size(cell.heading))
    return is_pour and not _has_digit(cell.text) and any(map(_has_digit, others))


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _other_pours(text: str, start: int, stop: int) -> str | None:
    """'8oz $4 / 16oz sold out' less the pour that has the mark in place of its price."""
    figures = [match for match in find_figures(text) if match.figure.kind in ("size", "price")]
    earlier = [match for match in figures if match.stop <= start]
    if not earlier or earlier[-1].figure.kind != "size":
        return None
    pour = earlier[-1]
    others = [match.figure.kind for match in figures if match is not pour]
    is_paired = others and others == ["size", "price"] * (len(others) // 2)
    if not is_paired or text[pour.stop : start].strip(" :(["):
        return None
    return f"{text[: pour.start].rstrip(' /,')} {text[stop:].lstrip(_CLOSING + ' /,')}".rstrip()


def _mark(words: Phrase, is_name: bool) -> tuple[int, int] | None:
    """The characters of a mark, where it is no part of a name or a sentence."""
    if not (marked := words.listed.get("gone")):
        return None
    first = last = min(marked)
    around = marked | words.listed.get("regret", set())
    while first - 1 in around:
        first -= 1
    while last + 1 in around:
        last += 1
    start, stop = words.found[first].start(), words.found[last].end()
    before, mark, after = words.text[:start], words.text[start:stop], words.text[stop:]
    runs_on = after[:1] == " " and after[1:2].isalpha()
    if not first:  # not "Sold Out Stout", nor "Sold out - back next week"
        is_named = runs_on and (mark.istitle() or (is_name and after.isupper()))
        return None if is_named or after.islower() else (start, stop)
    if runs_on and not (mark.isupper() and not after.isupper()) and before.rstrip()[-1] not in "([":
        return None
    if before[words.found[first - 1].end() :].isspace():  # "almost sold out", "cans sold out"
        hedges = (words.listed.get(name, ()) for name in ("hedge", "prose"))
        is_pour = _is_answer(before, "") and not diet_marks(before[-30:])
        clause = re.split(r"[-–—|•·,;(\d]", before)[-1].split()
        if is_pour or len(clause) > _LONGEST_CLAUSE or any(first - 1 in at for at in hedges):
            return None
    return start, stop
