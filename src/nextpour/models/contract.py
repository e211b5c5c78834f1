"""What every algorithm provides. Ids, files, clipping and fallback notes are not its concern."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from nextpour.arrays import Array, Flags, Floats, Ints
from nextpour.models.data import UNKNOWN, Dataset, Query
from nextpour.storage import Stored


class Options(BaseModel):
    """An algorithm's settings. Each field has a default and a description."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @property
    def uses_flavour(self) -> bool:
        """Whether review text changes the predictions."""
        return False


@dataclass(frozen=True)
class Prediction:
    """Predicted ratings, and 80% intervals if the algorithm has them."""

    mean: Floats
    low: Floats | None = None
    high: Floats | None = None


@dataclass(frozen=True)
class Evidence:
    """The user's own beers, or the other users, behind one prediction."""

    positions: Ints
    contributions: Floats  # what each added to the prediction


@dataclass(frozen=True)
class Factors:
    """Learned vectors, a row for each position. `offset + users @ beers.T` is in rating units."""

    users: Floats
    beers: Floats
    offset: float


@dataclass(frozen=True)
class UpperBound:
    """No user's prediction for a beer is above `level + usual + reach * spread`."""

    usual: Floats  # for each beer
    spread: Floats  # for each beer, and not negative
    of_users: Callable[[Ints], tuple[Floats, Floats]]  # their levels and reaches


class Scorer(ABC):
    """A fitted algorithm. It is immutable, so threads may share it."""

    options_type: ClassVar[type[Options]] = Options
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"paper": {}}
    time_terms: ClassVar[tuple[str, ...]] = ()  # what the option `without` can switch off
    reads_traits: ClassVar[bool] = False  # whether it can tell one unrated beer from another

    @classmethod
    @abstractmethod
    def fit(cls, data: Dataset, options: Any, seed: int) -> Self:
        """Learn from `data`. One seed gives one result, on any number of threads."""

    @abstractmethod
    def arrays(self) -> dict[str, Array]:
        """All that `restore` needs besides the dataset and the options."""

    @classmethod
    @abstractmethod
    def restore(cls, stored: Stored, data: Dataset, options: Any) -> Self:
        """Rebuild from a model file."""

    @abstractmethod
    def keep_users(self, kept: Ints, data: Dataset) -> Self:
        """The model with only the users at these sorted positions, whose ratings `data` holds."""

    @abstractmethod
    def predict(self, query: Query) -> Prediction:
        """Finite predictions in the query's order, for unknown users and beers too."""

    @abstractmethod
    def terms(self, query: Query) -> dict[str, Floats]:
        """Named parts of each prediction, which add up to it."""

    def predict_with_terms(self, query: Query) -> tuple[Prediction, dict[str, Floats]]:
        """Both at once, for an algorithm in which they share their work."""
        return self.predict(query), self.terms(query)

    def fold_in(self, rated: Query, ratings: Floats) -> "Scorer | None":
        """A scorer whose user 0 gave these ratings, if the algorithm can learn one more user.

        It predicts as if they had been in the training data. `rated` has one row for each beer,
        and at least one.
        """
        return None

    def factors(self) -> Factors | None:
        """The users' and the beers' vectors, if the algorithm learns any."""
        return None

    def beers_behind(self, user: int, beer: int) -> Evidence | None:
        """The user's rated beers that drive this prediction, if the algorithm works that way."""
        return None

    def users_behind(self, user: int, beer: int) -> Evidence | None:
        """The other users who drive this prediction, if the algorithm works that way."""
        return None

    def beer_likeness(self, beer: int) -> Floats | None:
        """Each beer's likeness to `beer`, from -1 to 1, if the algorithm learns one."""
        return None

    def catalogue_scorer(self, data: Dataset, beers: Ints, time: float) -> Callable[[Ints], Floats]:
        """A function from known users to their predictions for `beers`, a row for each user.

        It is called on blocks of users, from several threads, and the caller may change its result.
        Override it where a whole block is cheaper than its pairs.
        """

        def score(users: Ints) -> Floats:
            beer = np.tile(beers, len(users))
            query = Query(
                np.repeat(users, len(beers)), beer, np.full(len(beer), time), data.traits.take(beer)
            )
            return self.predict(query).mean.reshape(len(users), len(beers))

        return score

    def upper_bound(self, data: Dataset, beers: Ints, time: float) -> UpperBound | None:
        """On `catalogue_scorer`. With one, most beers are not scored in a search for the best."""
        return None


def known(values: Floats, positions: Ints) -> Floats:
    """`values[positions]`, with zeros for UNKNOWN."""
    if not len(values):
        return np.zeros((len(positions), *values.shape[1:]), values.dtype)
    found = values[positions]
    found[positions == UNKNOWN] = 0
    return found


def renumbered_keys(keys: Ints, width: int, kept: Ints) -> tuple[Flags, Ints]:
    """Which keys of the form `user * width + cell` belong to the `kept` users, and those, anew."""
    user, cell = np.divmod(keys, width)
    stays = np.isin(user, kept)
    return stays, np.searchsorted(kept, user[stays]) * width + cell[stays]
