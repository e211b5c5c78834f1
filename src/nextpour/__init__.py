"""Which three beers to order now, from your ratings and the tap list."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nextpour.drinker.profile import taste as taste
    from nextpour.errors import InputError as InputError
    from nextpour.errors import NextpourError as NextpourError
    from nextpour.evaluation.compare import evaluate as evaluate
    from nextpour.evaluation.search import tune as tune
    from nextpour.flavour.families import flavours as flavours
    from nextpour.inspection import inspect as inspect
    from nextpour.model import Model as Model
    from nextpour.model import load as load
    from nextpour.model import train as train
    from nextpour.picks.choose import pick as pick
    from nextpour.reports.site import report as report
    from nextpour.synthetic import synthesize as synthesize

# Names load on first use, so that `--help` and `pick` wait only for what they need.
_HOMES = {
    "InputError": "errors",
    "Model": "model",
    "NextpourError": "errors",
    "evaluate": "evaluation.compare",
    "flavours": "flavour.families",
    "inspect": "inspection",
    "load": "model",
    "pick": "picks.choose",
    "report": "reports.site",
    "synthesize": "synthetic",
    "taste": "drinker.profile",
    "train": "model",
    "tune": "evaluation.search",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nextpour' has no attribute {name!r}")
    return getattr(import_module(f"nextpour.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
