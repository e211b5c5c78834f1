"""Which three beers to order now, from your ratings and the tap list."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nextpour.api import learn as learn
    from nextpour.api import load as load
    from nextpour.api import pick as pick
    from nextpour.api import plan as plan
    from nextpour.api import read_history as read_history
    from nextpour.api import read_menu as read_menu
    from nextpour.api import share as share
    from nextpour.api import train as train
    from nextpour.beer.styles import place as place
    from nextpour.drinker.learning import Drinker as Drinker
    from nextpour.drinker.summary import Profile as Profile
    from nextpour.drinker.summary import taste as taste
    from nextpour.errors import InputError as InputError
    from nextpour.errors import Message as Message
    from nextpour.errors import NextpourError as NextpourError
    from nextpour.evaluation.compare import evaluate as evaluate
    from nextpour.evaluation.compare import tune as tune
    from nextpour.flavour.families import flavours as flavours
    from nextpour.inspection import inspect as inspect
    from nextpour.models.model import Model as Model
    from nextpour.picks.filters import Filters as Filters
    from nextpour.picks.ranking import rank as rank
    from nextpour.picks.results import Pick as Pick
    from nextpour.picks.results import Picks as Picks
    from nextpour.reading.menus.menu import Menu as Menu
    from nextpour.reading.tables import History as History
    from nextpour.reports.site import report as report
    from nextpour.reports.site import write_report as write_report
    from nextpour.site.site import Site as Site
    from nextpour.synthetic import synthesize as synthesize

# Names load on first use, so that `--help` and `pick` wait only for what they need.
_MODULES = {
    "api": ("learn", "load", "pick", "plan", "read_history", "read_menu", "share", "train"),
    "beer.styles": ("place",),
    "drinker.learning": ("Drinker",),
    "drinker.summary": ("Profile", "taste"),
    "errors": ("InputError", "Message", "NextpourError"),
    "evaluation.compare": ("evaluate", "tune"),
    "flavour.families": ("flavours",),
    "inspection": ("inspect",),
    "models.model": ("Model",),
    "picks.filters": ("Filters",),
    "picks.ranking": ("rank",),
    "picks.results": ("Pick", "Picks"),
    "reading.menus.menu": ("Menu",),
    "reading.tables": ("History",),
    "reports.site": ("report", "write_report"),
    "site.site": ("Site",),
    "synthetic": ("synthesize",),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nextpour' has no attribute {name!r}")
    return getattr(import_module(f"nextpour.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
