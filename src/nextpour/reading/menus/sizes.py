"""Pours that a menu gives without a unit, as '330 / 500' and '0,3 / 0,5'."""

import re
from collections.abc import Sequence

from nextpour.reading.menus.figures import US_OUNCE, Figure

# No drink is sold for so little, nor often for just so much. The round ones are prices in yen too.
_LITRES = (0.1, 0.15, 0.2, 0.25, 0.3, 0.33, 0.35, 0.375, 0.4, 0.44, 0.5, 0.66, 0.7, 0.75)
_ODD_ML = (275, 284, 285, 330, 355, 375, 425, 440, 473, 568, 570, 660)
_ROUND_ML = (150, 200, 250, 300, 350, 400, 500, 600, 650, 750, 1000)
_CL = (25, 33, 44, 50, 66, 75)
LEAST_ML = min(_ROUND_ML)
_NUMBERS = re.compile(r"\s*\d+(?:[.,]\d+)?(?:\s*[/|]\s*\d+(?:[.,]\d+)?)*\s*")
_UNIT = re.compile(r"(?i)(?<![a-z])(?:ml|cl|dl|l|oz)\b")
_UNITS = {"ml": 1.0, "cl": 10.0, "dl": 100.0, "l": 1000.0, "oz": US_OUNCE}


def is_litres(value: float) -> bool:
    return value in _LITRES


def is_ml(value: float) -> bool:
    return value in _ODD_ML or value in _ROUND_ML


def is_telling(value: float) -> bool:
    """Whether it is far likelier a size than a price in any currency."""
    return value in _LITRES or value in _ODD_ML


def as_size(value: float) -> Figure:
    return Figure("size", round(value * (1000 if value < 3 else 10 if value in _CL else 1)))


def heading_sizes(heading: str) -> list[float]:
    """The numbers of a column's heading that is only sizes."""
    if not _NUMBERS.fullmatch(heading[:40]):
        return []
    values = [float(part.replace(",", ".")) for part in re.split("[/|]", heading[:40])]
    return values if all(is_litres(v) or is_ml(v) or v in _CL for v in values) else []


def cell_size(value: float, heading: str) -> Sequence[Figure]:
    """A bare number in a column of sizes. 12 or 20 may be ounces or centilitres."""
    if unit := _UNIT.search(heading):
        return [Figure("size", round(value * _UNITS[unit[0].lower()]))]
    return [as_size(value)] if value <= 1 or value in _CL or value >= 100 else []
