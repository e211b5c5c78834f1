import struct
import zlib
from io import BytesIO

import numpy as np
import pytest

from nextpour.errors import InputError, LimitError
from nextpour.reading.menus.layout import page_text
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


@pytest.mark.parametrize("page", [TWO_COLUMNS, TABLE])
@pytest.mark.parametrize("degrees", [0, -12, 20])
def test_layout_gives_reading_order(page, degrees):
    boxes = [(x, y, 9 * len(text), 22) for x, y, text in page]
    corners = np.array([[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h in boxes])
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    text = page_text((corners @ [[cos, sin], [-sin, cos]])[::-1], [text for *_, text in page][::-1])
    assert fields(text) == BEERS


@pytest.fixture(scope="module")
def draw():
    pytest.importorskip("rapidocr", reason="needs the 'photo' extra")
    from PIL import Image, ImageDraw, ImageFont

    def picture(page, paper="white", ink="black"):
        image = Image.new("RGB", (880, 400), paper)
        for x, y, text in page:
            ImageDraw.Draw(image).text((x, y + 50), text, ink, ImageFont.load_default(21))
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


def test_a_table_on_its_side_with_no_tag(draw):
    assert fields(saved(draw(TABLE).rotate(270, expand=True), "PNG")) == BEERS


def test_pictures_that_cannot_be_read(draw):
    with pytest.raises(InputError, match="No text could be read in photo"):
        read_menu(saved(draw([])))
    with pytest.raises(InputError, match="photo is damaged"):
        read_menu(Upload("photo", saved(draw(TABLE)).data[:900]))


@pytest.mark.parametrize("side", [9_000, 50_000])
def test_too_many_pixels_are_refused_before_decoding(draw, side):
    data = saved(draw([]), "PNG").data
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(LimitError, match="60,000,000 pixels"):
        read_menu(
            Upload("photo", data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
        )
