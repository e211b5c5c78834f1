"""A photo or screenshot as lines, by RapidOCR. Needs the 'photo' extra."""

import math
import os
import re
import threading
import warnings
from functools import cache
from importlib import import_module
from io import BytesIO
from typing import Any

import numpy as np
from pi_heif import register_heif_opener
from PIL import Image, ImageOps
from rapidocr.main import RapidOCR, RapidOCRError

from nextpour.arrays import Floats
from nextpour.compute import thread_count
from nextpour.errors import InputError
from nextpour.progress import task
from nextpour.reading import limits
from nextpour.reading.menus.layout import levelled_boxes, page_lines
from nextpour.reading.menus.lines import ILLEGIBLE, Line
from nextpour.reading.menus.words import phrase

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF")
_WORKING_PIXELS = 2_500_000  # enough for the small print on a full page
_NARROWEST = 900  # pixels across, for a long screenshot
_LONGEST_SIDE = 8_000
_STRIP = 5  # RapidOCR enlarges a picture's short side, so a strip is padded to this ratio
_GREY = (128, 128, 128)  # behind transparency: both dark and light letters show on it
_SURE = 0.85  # the confidence of text that is the right way up
_SAMPLE = 6  # boxes, to tell which way is up
_WIDEST_LETTER = 2.0  # times its height: a box with fewer letters than that has lost some
# Letters and figures that look alike, where what stands around them settles which is meant.
_LOOKALIKES = {
    r"(?<![^\s(])[/l1|]PA\b": "IPA",
    r"(?<![^\s|])S(?=\d+[.,]\d\d\b)": "$",
    r"(?<=\d)[Oo](?=[Oo]? ?[mMcC][lL]\b)|(?<=\d[Oo])[Oo](?= ?[mM][lL]\b)": "0",
    r"(?<![^\s|])E(?=\d+[.,]\d\d\b)": "£",
    r"(?<=\d)0Z\b": "OZ",
    r"(?<=\d)[Il](?=%)": "1",
}
_POINT_LOST = re.compile(r"(?<![\d.,])([3-9])(\d%)$")  # no beer has 71%
_BARRED_STRENGTH = re.compile(r"\| ?\d\d?\.\d%")
_BAR_AS_ONE = re.compile(r"(?<=[A-Za-z] )1(?=[3-9]\.\d%)|(?<=[A-Za-z])1(?=\d\.\d%)")
_engine_lock = threading.Lock()

# ONNX Runtime would otherwise store a device id and queue an event for upload, as it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import_module("onnxruntime")  # RapidOCR would import it too late to say that the extra is missing
register_heif_opener()


def photo_lines(data: bytes, label: str) -> list[Line]:
    return picture_lines(open_picture(data, label), label)


def picture_lines(picture: Image.Image, label: str) -> list[Line]:
    with task(f"Reading {label}"), _engine_lock:
        corners, texts, scores = _read(np.asarray(picture.convert("RGB"))[..., ::-1])
    return page_lines(levelled_boxes(corners, _mended(texts), scores)) if texts else []


def _mended(texts: list[str]) -> list[str]:
    for pattern, meant in _LOOKALIKES.items():
        texts = [re.sub(pattern, meant, text) for text in texts]
    texts = [_POINT_LOST.sub(r"\1.\2", text) if phrase(text).has_noun else text for text in texts]
    if sum(bool(_BARRED_STRENGTH.search(text)) for text in texts) > 2:
        return [_BAR_AS_ONE.sub("|", text) for text in texts]
    return texts


def open_picture(data: bytes, label: str) -> Image.Image:
    """The picture, upright by its rotation tag and at a size that is quick to read."""
    try:
        with warnings.catch_warnings(action="ignore"):
            picture = Image.open(BytesIO(data), formats=_FORMATS)
            area = picture.width * picture.height
            _check_pixels(area, label)
            scale = max(math.sqrt(_WORKING_PIXELS / area), _NARROWEST / min(picture.size))
            scale = min(scale, 1, _LONGEST_SIDE / max(picture.size))
            picture.thumbnail((math.ceil(picture.width * scale), math.ceil(picture.height * scale)))
            upright = ImageOps.exif_transpose(picture).convert("RGBA")
    except Image.DecompressionBombError:
        _check_pixels(limits.IMAGE_PIXELS + 1, label)
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(
            f"{label} is damaged, or in a format that cannot be read.", "Save it as JPEG or PNG."
        ) from error
    least = min(max(32, max(upright.size) // _STRIP), _NARROWEST)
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
            "Global.max_side_len": _LONGEST_SIDE,
            "EngineConfig.onnxruntime.intra_op_num_threads": thread_count(),
        }
    )


def _read(pixels: Any) -> tuple[Floats, list[str], list[float]]:
    """Each piece of text with its corners and legibility.

    RapidOCR's steps are called one by one, since its own call drops the boxes that it cannot read.
    """
    engine = _engine()
    try:
        crops, found = engine.detect_and_crop(*engine.preprocess_img(np.ascontiguousarray(pixels)))
    except RapidOCRError:
        return np.empty((0, 4, 2)), [], []
    corners = np.asarray(found.boxes, dtype=np.float64)
    width, height = np.ptp(corners, axis=1).T
    turns = int(height @ (height > 1.5 * width) > width @ (width > 1.5 * height))
    # RapidOCR lays each tall crop flat, by a quarter turn to the left, and so also a lone digit.
    short = np.maximum(width, height) < 2 * np.median(np.minimum(width, height))
    for at in np.flatnonzero(short):
        crops[at] = np.ascontiguousarray(np.rot90(crops[at], turns - _was_turned(corners[at])))
    if _is_upside_down(crops):
        crops, turns = [np.ascontiguousarray(crop[::-1, ::-1]) for crop in crops], turns + 2
    for _ in range(turns):
        corners = np.roll(corners[..., ::-1] * [1, -1], -1, axis=1)
    read = engine.recognize_txt(crops)
    texts, scores = [], []
    for crop, text, score in zip(crops, read.txts, read.scores, strict=True):
        # Of a script that it lacks, the OCR gives only the spaces and figures, and is sure of them.
        lost = len(text.replace(" ", "")) * _WIDEST_LETTER * crop.shape[0] < crop.shape[1] * 0.9
        illegible = score < 0.5 or (lost and crop.shape[1] > 3 * crop.shape[0] and ".." not in text)
        texts.append(text if score >= 0.5 and text.strip() else ILLEGIBLE)
        scores.append(0.0 if illegible else float(score))
    return corners, texts, scores


def _was_turned(box: Floats) -> int:
    top, right, bottom, left = np.hypot(*(box - np.roll(box, -1, axis=0)).T).astype(int)
    return int(max(left, right) >= 1.5 * max(top, bottom))


def _is_upside_down(crops: list[Any]) -> bool:
    """A photo with no rotation tag may lie on any side. A few lines of middling length tell."""
    sample = sorted(crops, key=lambda crop: abs(crop.shape[1] / crop.shape[0] - 6))[:_SAMPLE]
    upright = np.mean(_engine().recognize_txt(sample).scores)
    if upright >= _SURE:
        return False
    turned = [np.ascontiguousarray(crop[::-1, ::-1]) for crop in sample]
    return bool(np.mean(_engine().recognize_txt(turned).scores) > max(upright + 0.1, _SURE))
