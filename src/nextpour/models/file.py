"""The model file: safetensors arrays under one JSON header. See docs/sites.md for its layout."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from nextpour.arrays import Array
from nextpour.errors import ModelFileError
from nextpour.models.array_file import ArrayFile, damaged, write_arrays
from nextpour.models.array_file import is_model_file as is_model_file
from nextpour.models.catalogue import Catalogue, name_rules
from nextpour.models.choice import Choice
from nextpour.models.choice.popularity import Counts
from nextpour.models.data import UNKNOWN, Dataset, Interactions, Traits
from nextpour.models.model import LazyChoice, Model
from nextpour.models.raters import scorer_for
from nextpour.models.registry import make_options, scorer_type
from nextpour.output import StrPath, replacing
from nextpour.reading.tables import BEER_SCHEMA, Scale
from nextpour.storage import Stored, pack_table, prefixed

FORMAT_VERSION = 3  # what an older file lacks is worked out when it is first needed


def model_size(model: Model) -> int:
    """The bytes that the model's arrays take, without the index of names."""
    return sum(values.nbytes for values in _arrays(model).values())


def model_parts(model: Model) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and the arrays, from which `assemble_model` makes the same model again."""
    header = {
        "version": FORMAT_VERSION,
        "algorithm": model.algorithm,
        "options": model.options.model_dump(mode="json"),
        "site": model.catalogue.site,
        "id_types": dict(model.id_types),
        "recalls_ratings": model.recalls_ratings,
        "name_rules": name_rules(),
    }
    arrays = _arrays(model) | prefixed("names", model.catalogue.index_arrays())
    return header, {name: np.ascontiguousarray(values) for name, values in arrays.items()}


def save_model(model: Model, path: StrPath) -> None:
    header, arrays = model_parts(model)
    with replacing(path, private=True) as draft:
        write_arrays(header, arrays, draft)


def load_model(path: StrPath) -> Model:
    with _open(path) as file:
        return assemble_model(file.header, file.whole(), path)


@contextmanager
def opened_model(path: StrPath) -> Iterator[Model]:
    """A model to rank a menu with, which reads from its file only what is asked of it.

    If the file is overwritten meanwhile, a later read raises ModelFileError.
    """
    with _open(path) as file:
        arrays = {name: v for name, v in file.paged().items() if not name.startswith("choice.")}
        yield assemble_model(file.header, arrays, path)


def assemble_model(header: Mapping[str, Any], arrays: Mapping[str, Array], path: StrPath) -> Model:
    stored = Stored(str(path), arrays)
    try:
        algorithm, site = header["algorithm"], header["site"]
        options = make_options(algorithm, settings=header["options"])
        id_types = dict(header.get("id_types", {}))
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise damaged(path) from error
    users = stored.table("users", {"user": pl.String})["user"]
    beers = stored.table("beers.table", BEER_SCHEMA)
    for ids in (users, beers["beer"]):
        stored.require(len(ids) and not ids.has_nulls() and ids.is_sorted(), ids.name)
    flavours = None
    if any(name.startswith("flavour.") for name in stored.arrays):
        from nextpour.flavour.profiles import Profiles

        flavours = Profiles.restore(stored.section("flavour"), beers.height)
    traits = Traits(
        style=_codes(stored, "style", beers),
        brewery=_codes(stored, "brewery", beers),
        abv=beers["abv"].cast(pl.Float32).to_numpy(writable=True),
        flavour=None if flavours is None else flavours.vectors,
    )
    data = _dataset(stored.section("ratings"), len(users), traits)
    restore = scorer_type(algorithm).restore
    scorer = scorer_for(data, lambda rated: restore(stored.section("scorer"), rated, options))
    learned = LazyChoice()
    if stored.section("choice").contents():
        learned.choice = Choice.restore(stored.section("choice"), beers.height)
        if (counts := stored.section("choice.counts")).contents():
            learned.counts = Counts.restore(counts, beers.height, len(learned.choice.links.head))
    names = stored.section("names") if header.get("name_rules") == name_rules() else None
    catalogue = Catalogue(beers, site, traits, stored=names)
    recalls = bool(header.get("recalls_ratings"))
    return Model(
        algorithm, options, scorer, data, users, catalogue, flavours, id_types, recalls,
        interactions=_interactions(stored.section("had"), data), learned=learned,
    )  # fmt: skip


def _arrays(model: Model) -> dict[str, Array]:
    data, traits = model.data, model.catalogue.traits
    ratings = {"start": data.start, "beer": data.beer, "rating": data.rating}
    ratings["per_beer"] = data.ratings_per_beer.astype(np.int32)
    ratings["scale"] = np.array([data.scale.low, data.scale.high], dtype=np.float64)
    if data.time is not None:
        ratings["time"] = data.time
    # What `had` shares with the ratings is stored once.
    had = {name: getattr(model.had, name) for name in ("start", "beer", "time", "amount")}
    had = {name: v for name, v in had.items() if v is not None and v is not ratings.get(name)}
    choice = model.learned.choice
    return {
        "users": pack_table(model.users.to_frame("user")),
        "beers.table": pack_table(model.catalogue.as_trained.select(*BEER_SCHEMA)),
        "beers.style": traits.style,
        "beers.brewery": traits.brewery,
        **prefixed("ratings", ratings),
        **prefixed("had", had),
        **prefixed("choice", choice.arrays() if choice else {}),
        **prefixed("choice.counts", model.counts.arrays() if choice else {}),
        **prefixed("scorer", model.scorer.arrays()),
        **prefixed("flavour", {} if model.flavours is None else model.flavours.arrays()),
    }


@contextmanager
def _open(path: StrPath) -> Iterator[ArrayFile]:
    try:
        if not is_model_file(path):
            raise ModelFileError(f"{path} is not a nextpour model. Make one with `nextpour train`.")
        handle = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise ModelFileError(f"Cannot read the model {path}: {error.strerror}.") from error
    with handle:
        file = ArrayFile(handle, path)
        if (version := file.header["version"]) > FORMAT_VERSION:
            raise ModelFileError(
                f"{path} is in format {version}, from a newer nextpour than this one, which reads "
                f"up to format {FORMAT_VERSION}. Upgrade nextpour."
            )
        yield file


def _codes(stored: Stored, column: str, beers: pl.DataFrame) -> Array:
    name = f"beers.{column}"
    codes = np.asarray(stored.indices(name, beers.height, below=beers.height, least=UNKNOWN))
    stored.require(np.array_equal(codes == UNKNOWN, beers[column].is_null().to_numpy()), name)
    stored.require(np.bincount(codes[codes != UNKNOWN]).all(), name)
    return codes


def _dataset(stored: Stored, user_count: int, traits: Traits) -> Dataset:
    beer = stored.indices("beer", None, below=len(traits))
    low, high = stored.floats("scale", 2).tolist()
    data = Dataset(
        start=stored.starts("start", user_count, len(beer)),
        beer=beer,
        rating=stored.floats("rating", len(beer)),
        time=stored.floats("time", len(beer), gaps=True) if "time" in stored else None,
        traits=traits,
        style_count=int(traits.style.max()) + 1,
        brewery_count=int(traits.brewery.max()) + 1,
        scale=Scale(low, high),
    )
    if "per_beer" in stored:
        counts = stored.indices("per_beer", len(traits), below=user_count + 1)
        vars(data)["ratings_per_beer"] = counts.astype(np.int64)
    return data


def _interactions(stored: Stored, data: Dataset) -> Interactions | None:
    if not stored.contents():
        return None
    start, beer, time = data.start, data.beer, data.time
    if "beer" in stored:
        beer = stored.indices("beer", None, below=data.beer_count)
        start = stored.starts("start", data.user_count, len(beer))
        time = stored.floats("time", len(beer), gaps=True) if "time" in stored else None
    amount = stored.floats("amount", len(beer)) if "amount" in stored else None
    return Interactions(start, beer, time, amount)
