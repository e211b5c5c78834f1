"""A PDF as lines: from its text layer, or by reading a page as a photo where it has none."""

import ctypes
import math
import threading
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from nextpour.arrays import Floats
from nextpour.errors import InputError, needs_extra
from nextpour.reading import limits
from nextpour.reading.menus.layout import MOST_BOXES, Box, page_lines
from nextpour.reading.menus.lines import Line, Piece, check_length

MOST_PAGES = 60
MOST_SCANNED_PAGES = 12
_MOST_CHARACTERS = 100_000  # on a page
_FEWEST_CHARACTERS = 40  # a page with fewer is a picture, with perhaps a caption
_SCAN_PIXELS = 2_500_000
_CELL_GAP = 0.6  # of the type's height
_MOST_PATHS = 2_000  # on a page; any more are a drawing
_THICKEST_STROKE = 4  # points
Bounds = tuple[float, float, float, float]
_lock = threading.Lock()  # PDFium is not thread-safe


def pdf_lines(data: bytes, label: str) -> list[Line]:
    try:
        with _lock, pdfium.PdfDocument(data) as document:
            limits.check(len(document), MOST_PAGES, label, "pages", "Save only the menu's pages.")
            pages = [_read_or_render(page, label) for page in _checked(document, label)]
    except pdfium.PdfiumError as error:
        raise InputError(
            f"{label} is damaged, or locked with a password.",
            "Save it again, or take a screenshot.",
        ) from error
    lines: list[Line] = []
    for page in pages:
        if isinstance(page, list):
            lines += page_lines(page)
        else:
            with needs_extra("photo"):
                from nextpour.reading.menus.photo import picture_lines

            lines += picture_lines(page, label)
        check_length(len(lines), label)
    return lines


def _checked(document: Any, label: str) -> list[Any]:
    pages = list(document)
    scanned = sum(_is_scanned(page) for page in pages)
    limits.check(scanned, MOST_SCANNED_PAGES, label, "scanned pages", "Save only the menu's pages.")
    return pages


def _is_scanned(page: Any) -> bool:
    if len(page.get_textpage().get_text_range().strip()) >= _FEWEST_CHARACTERS:
        return False
    return any(thing.type != raw.FPDF_PAGEOBJ_TEXT for thing in page.get_objects(max_depth=1))


def _read_or_render(page: Any, label: str) -> Any:
    """The page's boxes of text, or else its picture."""
    if _is_scanned(page):
        width, height = page.get_size()
        with needs_extra("photo"):
            import PIL  # noqa: F401

        return page.render(scale=math.sqrt(_SCAN_PIXELS / (width * height))).to_pil().copy()
    text = page.get_textpage()
    remedy = "Copy only the menu's text."
    limits.check(text.count_chars(), _MOST_CHARACTERS, label, "characters on a page", remedy)
    boxes = list(_boxes(text, _strokes(page)))
    limits.check(len(boxes), MOST_BOXES, label, "pieces of text on a page", remedy)
    return boxes


def _strokes(page: Any) -> Floats:
    """The left, bottom, right and top of each thin, level line that is drawn on the page."""
    paths = islice(page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1), _MOST_PATHS)
    bounds = np.array([path.get_bounds() for path in paths]).reshape(-1, 4)
    thin: Floats = bounds[bounds[:, 3] - bounds[:, 1] < _THICKEST_STROKE]
    return thin


def _is_struck(first: Bounds, last: Bounds, strokes: Floats) -> bool:
    """Whether a line runs through the middle of a word, given its first and last letters."""
    left, bottom, right, top = strokes.T
    middle, height = (first[1] + first[3]) / 2, first[3] - first[1]
    through = np.abs((bottom + top) / 2 - middle) < 0.2 * height
    return bool((through & (left < first[2]) & (right > last[0])).any())


def _boxes(text: Any, strokes: Floats) -> Iterator[Box]:
    """Runs of words on one line, in one font, with no wide gap."""
    run: Box | None = None
    font = b""
    for word, its_font, struck, (left, right, middle, height) in _words(text, strokes):
        if run and its_font == font and abs(middle - run.middle) < 0.4 * height:
            gap = left - run.right
            if -height < gap < _CELL_GAP * height:
                piece = run.pieces[0]
                piece = piece._replace(text=f"{piece.text} {word}")
                run = run._replace(right=right, pieces=(piece,))
                continue
        if run:
            yield run
        font = its_font
        bold = any(weight in font.lower() for weight in (b"bold", b"black", b"heavy", b"bx"))
        piece = Piece(word, element=font.decode(errors="replace"), bold=bold, struck=struck)
        run = Box(left, right, middle, height, (piece,))
    if run:
        yield run


def _words(text: Any, strokes: Floats) -> Iterator[tuple[str, bytes, bool, Bounds]]:
    """Each word, its font, whether it is struck through, and its place on the upright page."""
    count, handle = text.count_chars(), text.raw
    characters = [chr(min(raw.FPDFText_GetUnicode(handle, at), 0x10FFFF)) for at in range(count)]
    angles = [raw.FPDFText_GetCharAngle(handle, at) for at in range(0, count, count // 50 + 1)]
    turns = [round(angle / (math.pi / 2)) % 4 for angle in angles]
    turn = 1j ** max(turns, key=turns.count, default=0)
    name, start = ctypes.create_string_buffer(128), 0
    for stop, character in enumerate([*characters, " "]):
        if not character.isspace():
            continue
        word = "".join(characters[start:stop]).encode(errors="ignore").decode()
        if word.strip("._·…"):  # a leader would fill the gap before its price
            first, last = (text.get_charbox(at, True) for at in (start, stop - 1))
            corners = [
                complex(x, y) * turn
                for left, bottom, right, top in (first, last)
                for x, y in ((left, bottom), (right, top))
            ]
            xs, ys = [z.real for z in corners], [-z.imag for z in corners[:2]]
            raw.FPDFText_GetFontInfo(handle, start, name, len(name), None)
            struck = len(strokes) > 0 and turn == 1 and _is_struck(first, last, strokes)
            place = min(xs), max(xs), sum(ys) / 2, max(abs(ys[0] - ys[1]), 1)
            yield word, name.value, struck, place
        start = stop + 1
