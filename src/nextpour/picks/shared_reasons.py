"""Reasons that hold for a model's own users and for strangers alike."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from nextpour.drinker.shelf import Shelf
from nextpour.drinker.terms import SEASONS, season_of, styles
from nextpour.models.data import UNKNOWN
from nextpour.picks.wording import Kind, Reason
from nextpour.text import listed

if TYPE_CHECKING:
    from nextpour.models.trained import Trained

SEASON_TERMS = ("beer_month", "beer_season", "style_season")
_NOTES = 3


def season_reason(effect: float, day: float) -> Reason:
    season = SEASONS[season_of(day)]
    return Reason(f"{'Best' if effect > 0 else 'Less liked'} in {season}", effect, Kind.GENERAL)


def kinship_reason(effect: float) -> Reason:
    verdict = "highly" if effect > 0 else "lower than others do"
    return Reason(f"People with your taste rate it {verdict}", effect)


def flavour_notes(model: "Trained | None", shelf: Shelf, row: int) -> list[str]:
    """From the beer's reviews, or else from the menu's description."""
    if model is None or model.flavours is None:
        return []
    if (beer := int(shelf.beer[row])) != UNKNOWN:
        return model.flavours.notes(beer, _NOTES)
    return model.flavours.notes_in(shelf.drinks[row].description)[:_NOTES]


def flavour_aside(notes: list[str], shelf: Shelf, row: int) -> Iterator[Reason]:
    if not notes:
        return
    source = "Described as" if shelf.beer[row] == UNKNOWN else "Reviewers' notes:"
    kin = f", much like {styles()[shelf.style[row]].plural}" if shelf.guessed[row] else ""
    yield Reason(f"{source} {listed(notes)}{kin}", kind=Kind.ASIDE)
