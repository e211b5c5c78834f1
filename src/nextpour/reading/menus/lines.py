"""What every form of menu becomes: lines of pieces of text, with what is known of their place."""

from typing import NamedTuple

from nextpour.reading import limits

ILLEGIBLE = "?"  # stands for text that the OCR saw and could not read


class Piece(NamedTuple):
    """A cell, an element's text, or a box on a page."""

    text: str
    field: str = ""  # what its column or key says that it is; see fields.py
    heading: str = ""  # that column's heading
    element: str = ""  # its tags and classes, which are the same in each record of a page
    hint: str = ""  # the field that a class name suggests
    bold: bool = False
    link: bool = False
    struck: bool = False
    inline: bool = False  # whether it runs on from the piece before, with no gap


class Line(NamedTuple):
    pieces: tuple[Piece, ...]
    form: str = "text"  # text, html, page (of a PDF or photo) or table
    gap: float = 0.0  # the space above it, in lines
    size: float = 0.0  # of its type, relative to the page's usual; 0 if unknown
    level: int = 0  # of a heading, from 1
    indent: bool = False
    listed: bool = False  # it has a bullet
    aside: bool = False  # it is in a page's navigation, header or footer
    legibility: float = 1.0
    is_header: bool = False  # it names the columns below
    gone: tuple[tuple[int, int], ...] = ()  # the piece and character of each sold-out mark

    @property
    def text(self) -> str:
        if len(self.pieces) == 1:
            return self.pieces[0].text
        return " ".join([piece.text for piece in self.pieces if piece.text])


def check_length(lines: int, label: str) -> None:
    limits.check(
        lines, limits.MENU_LINES, label, "lines", "Give only the part that lists the drinks."
    )
