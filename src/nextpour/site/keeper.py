"""The model in use, and all that replaces it: a reload, a retrain or a deletion."""

import os
import threading
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from nextpour.api import train
from nextpour.errors import InputError
from nextpour.models.model import Model
from nextpour.output import StrPath
from nextpour.reading.tables import Ratings, ReadReport, Scale
from nextpour.site.cache import clear_caches
from nextpour.site.catalogue import BeerStore
from nextpour.site.database import Database
from nextpour.site.erasure import Eraser
from nextpour.site.memory import let_go
from nextpour.site.model_file import ModelFile
from nextpour.site.retraining import Retrained, Trainer
from nextpour.site.served import ServedModel
from nextpour.site.warming import warm_up


class Keeping(Protocol):
    """What a Site asks of a Keeper, or of a stand-in for one in another process."""

    database: Database
    served: ServedModel
    path: Path | None

    def reload(self) -> None: ...
    def retrain(self, algorithm: str | None, seed: int, options: dict[str, Any]) -> Model: ...
    def retrain_unless_worse(self, force: bool) -> Retrained: ...
    def erase(self) -> None: ...
    def warm_up(self) -> None: ...
    def close(self) -> None: ...


class Keeper:
    def __init__(
        self, model: Model | StrPath | None, db: StrPath, lock_folder: Path | None = None
    ) -> None:
        self._file = ModelFile(Path(model)) if isinstance(model, str | os.PathLike) else None
        self.path = self._file.path if self._file else None
        loaded = self._file.load() if self._file else model
        assert not isinstance(loaded, str | os.PathLike)
        self.database = Database(db, lock_folder=lock_folder)
        self._eraser, self._trainer = Eraser(self.database, self._clear), Trainer()
        self._swapping, self._keep_warm = threading.Lock(), False
        self.served: ServedModel
        self._serve(loaded)
        self.served.ratings.date_migrated()
        self._erase_deleted()

    def close(self) -> None:
        self._trainer.close()
        self._eraser.close()
        self.database.close()

    def reload(self) -> None:
        if self._file is None:
            raise InputError("There is no model file to reload.", "Start the site with one.")
        with self._swapping:
            self._swap(self._file.load())

    def retrain(self, algorithm: str | None, seed: int, options: dict[str, Any]) -> Model:
        with self._swapping:
            ratings = self._training_set()
            model = train(ratings, algorithm, seed, previous=self.served.model, **options)
            self._save_and_swap(model)
        return self.served.model or model

    def retrain_unless_worse(self, force: bool) -> Retrained:
        with self._swapping:
            model, trial = self._trainer.run(self._training_set(), self.served.model, force)
            if model:
                self._save_and_swap(model)
        return Retrained(model is not None, trial)

    def erase(self) -> None:
        """Start to clear the deletions that the database has recorded."""
        self._eraser.start()

    def warm_up(self) -> None:
        self._keep_warm = True
        warm_up(self.served)

    def _serve(self, model: Model | None) -> None:
        served = ServedModel(self.database, model)
        if self._keep_warm:
            warm_up(served)
            let_go(self.served.model)
        self.served = served

    def _clear_caches(self) -> None:
        clear_caches()

    def _training_set(self) -> Ratings:
        self.database.require_open()
        if self._file:
            self._file.require_unchanged()
        self.served.mark_strays()
        return _to_train(self.served)

    def _save_and_swap(self, model: Model) -> None:
        if self._file:
            self._file.save(model)
        self._swap(model)

    def _swap(self, model: Model | None) -> None:
        self._serve(model)
        self._erase_deleted()

    def _erase_deleted(self) -> None:
        """A model may come from before a deletion, or from ratings kept elsewhere."""
        if self.served.ratings.deleted_in_model():
            with self.database.writing() as connection:
                Eraser.record(connection)
        self.erase()

    def _clear(self) -> None:
        """Take the deleted users out of the caches, the model in use and the model's file."""
        self._clear_caches()
        with self._swapping:
            if (model := self.served.model) and (rest := self._cleared(model)) is not model:
                self._serve(rest)
                if self._file:
                    self._file.outdate()
            if self._file:
                self._file.clear(self.served.model, self._cleared)

    def _cleared(self, model: Model) -> Model | None:
        deleted = self.served.ratings.deleted_among(model.users)
        if len(deleted) == len(model.users):  # a model needs a user, but its beers can stay
            BeerStore(self.database).add(model.catalogue.beers.rows(), only_new=True)
            return None
        return model.without_users(deleted) if deleted else model


def _to_train(served: ServedModel) -> Ratings:
    """The ratings as they stand. Reading them as a file would guess at what is known here."""
    rows, catalogue = pl.concat(served.ratings.everyone()), served.catalogue()
    bare = rows.select("beer").unique().join(catalogue.beers, on="beer", how="anti")
    beers = pl.concat([catalogue.beers, bare], how="diagonal").sort("beer")
    users, scale = rows["user"].unique().sort(), served.ratings.scale
    rows = rows.with_columns(
        user=users.search_sorted(rows["user"]).cast(pl.Int32),
        beer=beers["beer"].search_sorted(rows["beer"]).cast(pl.Int32),
        rating=pl.col("rating").cast(pl.Float32),
    )
    scale = Scale(0.0, scale.high) if (rows["rating"] < scale.low).any() else scale
    types = served.model.id_types if served.model else {}
    return Ratings(rows, users, beers, scale, catalogue.site, ReadReport("The site"), types)
