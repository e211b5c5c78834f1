"""What a site's Parquet export carries besides ratings, so that training on it loses nothing."""

import base64
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl
import safetensors.numpy

from nextpour.errors import InputError
from nextpour.models.catalogue import Catalogue
from nextpour.models.contract import Options
from nextpour.models.registry import DEFAULT_ALGORITHM, make_options
from nextpour.reading.tables import BEER_SCHEMA, Scale
from nextpour.storage import Stored, pack_table, prefixed

if TYPE_CHECKING:
    from nextpour.flavour.profiles import Profiles
    from nextpour.models.model import Model

_SETTINGS, _ARRAYS = "nextpour.settings", "nextpour.arrays"  # keys of the file's metadata


class Carried(NamedTuple):
    """All that `train` takes from a previous model."""

    algorithm: str
    options: Options
    scale: Scale
    catalogue: Catalogue
    flavours: "Profiles | None"
    id_types: Mapping[str, str]


def export_metadata(model: "Model | None", beers: pl.DataFrame, scale: Scale) -> dict[str, str]:
    """`beers` are the site's as they stand."""
    beers = beers.sort("beer")
    arrays = {"beers": pack_table(beers)}
    if model and model.flavours:
        flavours = model.flavours.take(model.catalogue.positions(beers["beer"]))
        arrays |= prefixed("flavour", flavours.arrays())
    settings = {
        "algorithm": model.algorithm if model else DEFAULT_ALGORITHM,
        "options": model.options.model_dump(mode="json") if model else {},
        "scale": [scale.low, scale.high],
        "site": model.catalogue.site if model else None,
        "id_types": dict(model.id_types) if model else {},
    }
    packed = safetensors.numpy.save({n: np.ascontiguousarray(a) for n, a in arrays.items()})
    return {_SETTINGS: json.dumps(settings), _ARRAYS: base64.b64encode(packed).decode()}


def carried_by(source: object) -> Carried | None:
    """None for any source but a site's export."""
    if not isinstance(source, str | os.PathLike) or not os.path.isfile(source):  # noqa: PTH113
        return None
    try:
        with Path(source).open("rb") as file:
            metadata = pl.read_parquet_metadata(file) if file.read(4) == b"PAR1" else {}
    except (OSError, pl.exceptions.PolarsError):  # the reader of the ratings will say why
        return None
    if _SETTINGS not in metadata:
        return None
    try:
        settings = json.loads(metadata[_SETTINGS])
        stored = Stored(str(source), safetensors.numpy.load(base64.b64decode(metadata[_ARRAYS])))
        beers, flavours = stored.table("beers", BEER_SCHEMA), None
        if "flavour.vectors" in stored:
            from nextpour.flavour.profiles import Profiles

            flavours = Profiles.restore(stored.section("flavour"), beers.height)
        return Carried(
            settings["algorithm"],
            make_options(settings["algorithm"], settings=settings["options"]),
            Scale(*settings["scale"]),
            Catalogue.of(beers, settings["site"]),
            flavours,
            settings["id_types"],
        )
    except (ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
        raise InputError(f"{source} is a damaged export.", "Export it again.") from error
