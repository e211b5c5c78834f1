"""Photos and PDFs, and the reading order that they share."""

import struct
import subprocess
import sys
import zlib
from io import BytesIO

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from nextpour.errors import InputError, LimitError
from nextpour.reading.menus.layout import levelled_boxes, page_lines
from nextpour.reading.menus.read import read_menu
from nextpour.reading.tables import Upload

BEERS = [
    ("Hollow Oak", "Sun Dog", "Hazy IPA", 6.8),
    ("Copper Kettle", "Night Ferry", "Oatmeal Stout", 6.1),
    ("Marsh Lane", "Low Tide", "Gose", 4.2),
    ("Hollow Oak", "Big Weather", "Double IPA", 8.2),
]
TWO_COLUMNS = [(330, 10, "On Tap Today")] + [
    (20 + 430 * (at // 2) + right, 70 + 90 * (at % 2) + down, text)
    for at, (brewery, name, style, abv) in enumerate(BEERS)
    for right, down, text in [
        (0, 0, name),
        (350, 0, "$7"),
        (0, 30, f"{brewery} - {style} - {abv}%"),
    ]
]
TABLE = [
    (x, 30 + 45 * at, text)
    for at, (*words, abv) in enumerate(BEERS)
    for x, text in zip((20, 220, 420, 640, 760), (*words, f"{abv}%", "$7"), strict=True)
]


def fields(source):
    return [(d.brewery, d.name, d.style, d.abv) for d in read_menu(source).records]


def in_order(page, degrees=0):
    boxes = [(x, y, 9 * len(text), 22) for x, y, text in page]
    corners = np.array([[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h in boxes])
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    texts = [text for *_, text in page]
    level = levelled_boxes(
        (corners @ [[cos, sin], [-sin, cos]])[::-1], texts[::-1], [1] * len(page)
    )
    return [line.text for line in page_lines(level)]


@pytest.mark.parametrize("degrees", [0, -12, 20])
def test_two_lists_are_read_down_and_a_table_across(degrees):
    assert in_order(TWO_COLUMNS, degrees)[1::2] == [f"{name} $7" for _, name, *_ in BEERS]
    assert in_order(TABLE, degrees) == [f"{b} {n} {s} {abv}% $7" for b, n, s, abv in BEERS]


def test_a_heading_stands_over_both_columns_below_it():
    rows = [["Beer"], ["Alpha $5", "Gamma $5"], ["Beta $5", "Delta $5"], ["Wine"]]
    rows += [["Merlot $9", "Rioja $9"], ["Malbec $9", "Cava $9"]]
    page = [(300 * x, 40 * y, text) for y, row in enumerate(rows) for x, text in enumerate(row)]
    assert " ".join(text.split()[0] for text in in_order(page)) == (
        "Beer Alpha Beta Gamma Delta Wine Merlot Malbec Rioja Cava"
    )


def pdf(*pages, rotation=0, rules=()):
    file = BytesIO()
    with rc_context({"pdf.fonttype": 42, "text.parse_math": False}), PdfPages(file) as document:
        for page in pages:
            figure = Figure(figsize=(9, 9))
            for x, y, text in page:
                at = (y / 900 + 0.1, x / 900) if rotation else (x / 900, 0.9 - y / 900)
                figure.text(*at, text, size=13, rotation=rotation, rotation_mode="anchor")
            for y in rules:
                figure.add_artist(Line2D([0.01, 0.95], [0.9 - y / 900] * 2, linewidth=1))
            document.savefig(figure)
    return Upload("menu.pdf", file.getvalue())


@pytest.mark.parametrize(("page", "rotation"), [(TWO_COLUMNS, 0), (TABLE, 0), (TABLE, 90)])
def test_a_pdf_with_a_text_layer(page, rotation):
    menu = read_menu(pdf(page, rotation=rotation))
    assert [(d.brewery, d.name, d.style, d.abv) for d in menu.records] == BEERS
    assert {(drink.price, drink.currency) for drink in menu.records} == {(7, "$")}


def test_a_row_struck_through_in_a_pdf_is_off_and_one_underlined_is_not():
    menu = read_menu(pdf(TABLE, rules=[75 - 5, 120 + 2]))
    assert [drink.name for drink in menu.records] == ["Sun Dog", "Low Tide", "Big Weather"]
    assert [line.reason for line in menu.skipped] == ["not on offer"]


def test_pdfs_that_cannot_be_read():
    with pytest.raises(InputError, match=r"menu\.pdf is damaged"):
        read_menu(Upload("menu.pdf", pdf(TABLE).data[:200]))
    with pytest.raises(LimitError, match="60 pages"):
        read_menu(pdf(*[[]] * 61))


@pytest.fixture(scope="module")
def draw():
    pytest.importorskip("rapidocr", reason="needs the 'photo' extra")
    from matplotlib.font_manager import findfont
    from PIL import Image, ImageDraw, ImageFont

    import nextpour.reading.menus.photo  # noqa: F401

    def picture(page, paper="white", ink="black"):
        image, font = Image.new("RGB", (880, 400), paper), findfont("DejaVu Sans")
        for x, y, text in page:
            ImageDraw.Draw(image).text((x, y + 50), text, ink, ImageFont.truetype(font, 19))
        return image

    return picture


def saved(image, kind="JPEG", **options):
    file = BytesIO()
    image.save(file, kind, **options)
    return Upload("photo", file.getvalue())


def test_two_tilted_columns_in_chalk_with_a_rotation_tag(draw):
    image = draw(TWO_COLUMNS, "#222", "#eee").rotate(6, 3, expand=True).rotate(90, expand=True)
    tags = image.getexif()
    tags[0x0112] = 6
    assert fields(saved(image, exif=tags, quality=90)) == BEERS


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_table_on_any_side_with_no_tag(draw, degrees):
    assert fields(saved(draw(TABLE).rotate(degrees, expand=True), "PNG")) == BEERS


def test_a_scanned_pdf(draw):
    assert fields(saved(draw(TABLE), "PDF")) == BEERS


def test_sixty_four_megapixels(draw):
    assert fields(saved(draw(TABLE).resize((11_880, 5_400)))) == BEERS


def test_heic(draw, request):
    assert fields(request.path.with_name("table.heic")) == BEERS


def test_photos_that_overlap_are_one_list(draw):
    assert fields([saved(draw(TABLE[:15])), saved(draw(TABLE[10:]))]) == BEERS


def test_a_script_that_the_ocr_lacks_is_reported(draw):
    names = ["Жигулёвское светлое пиво", "Тёмное бархатное живое", "Пшеничное нефильтрованное"]
    menu = read_menu(saved(draw(TABLE + [(20, 210 + 45 * at, n) for at, n in enumerate(names)])))
    assert menu.unsure
    assert "3 lines of photo could not be read" in str(menu.notes[0])


def test_pictures_that_cannot_be_read(draw):
    with pytest.raises(InputError, match="No text could be read in photo"):
        read_menu(saved(draw([])))
    with pytest.raises(InputError, match="photo is damaged"):
        read_menu(Upload("photo", saved(draw(TABLE)).data[:900]))


@pytest.mark.parametrize("side", [11_000, 50_000])
def test_too_many_pixels_are_refused_before_decoding(draw, side):
    data = saved(draw([]), "PNG").data
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(LimitError, match="110,000,000 pixels"):
        read_menu(
            Upload("photo", data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
        )


def test_telemetry_is_off_before_the_runtime_is_imported(draw):
    """The import is stopped as it starts, so that a fault here could send nothing."""
    program = """
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
class Watch:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            os._exit(7 if os.environ.get("ORT_DISABLE_TELEMETRY") == "1" else 1)
sys.meta_path.insert(0, Watch())
import nextpour.reading.menus.photo
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 7


def test_a_table_under_one_header_is_not_cut_into_lists():
    rows = [
        (1, "Bell's Brewery", "Two Hearted", "American IPA", 7.0, 5, 7),
        (2, "Allagash Brewing Company", "Allagash White", "Witbier", 5.2, 5.5, 7.5),
        (3, "Hollow Oak", "Sun Dog", "Hazy IPA", 6.8, 6, 8),
        (4, "Firestone Walker", "Pivo", "Pilsner", 5.3, 4.5, 6.5),
        (5, "Ninth Wicket", "Night Shift Nurse", "Oatmeal Stout", 5.9, 6, 8),
        (6, "Dogfish Head", "SeaQuench", "Gose", 4.9, 5, 7),
        (7, "Tin Roof", "Paper Lanterns", "Saison", 6.1, 7, 9),
        (8, "Great Lakes", "Edmund Fitzgerald", "Porter", 6.0, 5, 7),
    ]
    header = ("#", "Brewery", "Beer", "Style", "ABV", "10oz", "16oz")
    centred, lefts = (60, 165, 395, 550, 650, 710, 770), (60, 92, 333, 516, 650, 710, 770)
    page = [(x, 0, text) for x, text in zip(centred, header, strict=True)]
    page += [(x, 42 * r[0], str(text)) for r in rows for x, text in zip(lefts, r, strict=True)]
    page += [(50, 370, "© 2027 Tap Room"), (210, 370, "12 Ale Street"), (333, 370, "Open 4-11")]
    assert in_order(page)[1:-1] == [" ".join(map(str, row)) for row in rows]
