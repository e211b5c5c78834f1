"""The text of a photographed menu, by RapidOCR. Needs the 'photo' extra."""

import math
import threading
import warnings
from functools import cache
from importlib import import_module
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from rapidocr import RapidOCR

from nextpour.compute import thread_count
from nextpour.errors import InputError
from nextpour.progress import task
from nextpour.reading import limits
from nextpour.reading.files import File
from nextpour.reading.menus.layout import page_text

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF")
_WORKING_PIXELS = 2_500_000  # enough for the small print on a full page
_LONGEST_SIDE = 4_000
_NARROWEST = 5  # RapidOCR enlarges a picture's short side, so a strip is padded to this ratio
_GREY = (128, 128, 128)  # behind transparency: both dark and light letters show on it
_SURE = 0.85  # the confidence of text that is the right way up
_engine_lock = threading.Lock()
import_module("onnxruntime")  # RapidOCR would import it too late to say that the extra is missing


def photo_text(file: File) -> str:
    """The menu's lines in reading order, with a tab between the cells of a line."""
    picture = _opened(file)
    with task(f"Reading {file.label}"), _engine_lock:
        corners, texts = _upright_text(picture)
    if not texts:
        raise InputError(
            f"No text could be read in {file.label}. Take the photo again, closer and in "
            "better light, or type the menu."
        )
    return page_text(corners, texts)


def _opened(file: File) -> Image.Image:
    """The picture, upright by its rotation tag and at a size that is quick to read."""
    data = BytesIO(file.data())
    try:
        with warnings.catch_warnings(action="ignore"):
            picture = Image.open(data, formats=_FORMATS)
            _check_pixels(picture.width * picture.height, file.label)
            area, side = picture.width * picture.height, max(picture.size)
            longest = math.ceil(side * min(math.sqrt(_WORKING_PIXELS / area), _LONGEST_SIDE / side))
            picture.draft(None, (picture.width * longest // side, picture.height * longest // side))
            upright = ImageOps.exif_transpose(picture).convert("RGBA")
    except Image.DecompressionBombError:
        _check_pixels(limits.IMAGE_PIXELS + 1, file.label)
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(
            f"{file.label} is damaged, or in a format such as HEIC that cannot be read. "
            "Save it as JPEG or PNG."
        ) from error
    upright.thumbnail((longest, longest))
    least = max(32, max(upright.size) // _NARROWEST)
    canvas = Image.new("RGB", (max(upright.width, least), max(upright.height, least)), _GREY)
    canvas.paste(upright, mask=upright)
    return canvas


def _check_pixels(pixels: int, label: str) -> None:
    limits.check(pixels, limits.IMAGE_PIXELS, label, "pixels", "Save it at a smaller size.")


@cache
def _engine() -> Any:
    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.use_cls": False,  # it turns single lines over, where we turn the whole page
            "Global.text_score": 0.0,
            "Global.max_side_len": _LONGEST_SIDE,
            "EngineConfig.onnxruntime.intra_op_num_threads": thread_count(),
        }
    )


def _upright_text(picture: Image.Image) -> tuple[Any, list[str]]:
    """Each piece of text and its corners. A photo with no rotation tag may lie on any side."""
    best: tuple[float, Any, list[str]] = (0.0, None, [])
    for turn in (0, 90, 270, 180):
        found = _engine()(picture.rotate(turn, expand=True))
        if not getattr(found, "txts", None):
            break
        scores, lengths = np.array(found.scores), np.array([len(text) for text in found.txts])
        width, height = np.ptp(found.boxes, axis=1).T
        confidence = float((scores * (width >= height)) @ lengths / max(lengths.sum(), 1))
        legible = np.flatnonzero(scores >= 0.5)
        if confidence > best[0]:
            best = confidence, found.boxes[legible], [found.txts[at] for at in legible]
        if confidence >= _SURE:
            break
    return best[1:]
