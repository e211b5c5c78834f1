"""Keeping what is worked out from a model, for as long as the model itself is kept."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakKeyDictionary

if TYPE_CHECKING:
    from nextpour.models.trained import Trained

Result = TypeVar("Result")


def per_model(work: Callable[["Trained"], Result]) -> Callable[["Trained"], Result]:
    """Like `functools.cache`, but a server that swaps its model frees the old one."""
    kept: WeakKeyDictionary[Trained, Result] = WeakKeyDictionary()

    @wraps(work)
    def remembered(model: "Trained") -> Result:
        if model not in kept:
            kept[model] = work(model)
        return kept[model]

    return remembered
