"""The picks, tonight's wishes, and a plan for the evening."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel, Field

from nextpour.beer import styles
from nextpour.beer.diets import DIETS
from nextpour.errors import InputError, Message
from nextpour.picks.filters import Filters
from nextpour.picks.notes import NOT_PERSONAL, UNSURE
from nextpour.picks.plan import MOST_DRINKS, USUAL_DRINKS
from nextpour.picks.results import Pick, Picks
from nextpour.reading.menus.menu import Menu
from nextpour.site.records import Strength, Words
from nextpour.web.failures import refusal
from nextpour.web.pages.visitor import MaybeVisitor, Visitor
from nextpour.web.profiles.checkins import Checkin
from nextpour.web.profiles.places import Line, Place
from nextpour.web.profiles.ratings import SAME_GLASS
from nextpour.web.profiles.store import Profile
from nextpour.web.rendering import BLANK_IS_NONE, PageNumber, for_page, go_back, go_to, page
from nextpour.web.schemas import Amount
from nextpour.web.service import Served, Service

router = APIRouter()
_ON_A_PAGE, _SIZES = 100, 4
_Amount = Annotated[Amount | None, BLANK_IS_NONE]


class Wishes(BaseModel, str_strip_whitespace=True, allow_inf_nan=False):
    """The diet and what to avoid are kept for good, and the rest for the evening."""

    want: Words = ""
    mood: Literal["", "usual", "adventurous"] = ""
    style: Words = ""
    max_abv: Annotated[Strength | None, BLANK_IS_NONE] = None
    max_price: _Amount = None
    new_only: bool = False
    beer_only: bool = False
    varied: bool = False
    diet: list[Words] = Field([], max_length=len(DIETS))
    avoid: Words = ""

    def options(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)


class Limits(BaseModel, allow_inf_nan=False):
    drinks: Annotated[int, Field(ge=1, le=MOST_DRINKS)] = USUAL_DRINKS
    budget: _Amount = None
    max_units: _Amount = None
    unit: Literal["uk", "us", "au"] = "uk"
    pour: Annotated[Annotated[float, Field(ge=10, le=2_000)] | None, BLANK_IS_NONE] = None


class Card(NamedTuple):
    pick: Pick
    line: Line
    others: list[Line]  # the same beer in other sizes
    given: Checkin | None  # just now, so that another tap would correct it


def wishes_of(service: Service, profile: Profile) -> Wishes:
    lasting = {"diet": list(filter(None, profile.diet.split(", "))), "avoid": profile.avoid}
    return Wishes.model_validate(service.profiles.store.tonight(profile.id) | lasting)


@router.get("/picks")
def picks(
    request: Request,
    service: Served,
    profile: MaybeVisitor,
    number: PageNumber = 1,
    keep: int | None = None,
    at: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    """The line to `keep` was just rated, and stays `at` its place so that it can be corrected."""
    if not (profile and (place := service.profiles.places.current(profile.id))):
        return page(request, "no_list", tab="picks")
    drinker, wishes = service.profiles.drinker(profile), wishes_of(service, profile)
    menu, trouble = place.menu(drinker), {}

    def ranked(menu: Menu, **options: Any) -> Picks:
        return service.site.pick(menu, drinker, public=True, **options)

    options = wishes.options()
    try:
        best = ranked(menu, **options)
    except InputError as error:  # the wish names a beer that is no longer known
        options["want"], trouble = None, {"problem": for_page(error.message)}
        best = ranked(menu, **options)
    # Reasons to the end of this page, even if every beer is listed in several sizes.
    rest = ranked(menu, top=None, explain=_SIZES * number * _ON_A_PAGE, **options).rows
    rows = {row.position: row for row in (*best.rows, *best.also, *rest)}
    given = _just_given(service, profile)
    cards = _cards(rows.values(), place, given)
    if kept := [n for n, line in enumerate(place.offered) if line.id == keep]:
        ours = [card for card in cards if card.line.id == keep]
        if not ours:  # rating it has taken it out of "New to me"
            alone = ranked(replace(menu, records=[menu.records[kept[0]]])).rows[0]
            ours = _cards([alone._replace(position=kept[0] + 1)], place, given)
        cards = [card for card in cards if card.line.id != keep]
        cards.insert(at, ours[0])
    placed = [*(styles.place(drink.style) for drink in menu.records), styles.place(wishes.style)]
    first = _ON_A_PAGE * (number - 1)
    return page(
        request,
        "picks",
        place=place,
        cards=list(enumerate(cards))[first : first + _ON_A_PAGE],
        number=number,
        more=len(cards) > first + _ON_A_PAGE,
        kept=keep,
        notes=notes_to_show(best, menu),
        scale=drinker.scale,
        personal=drinker.personal,
        families=sorted({style.family for style in placed if style}, key=lambda style: style.key),
        diets=DIETS,
        wishes=wishes,
        **trouble,
    )


def notes_to_show(found: Picks, menu: Menu) -> list[Message]:
    """A page says these two itself, with links, and the menu's own are beside its lines."""
    return [note for note in found.notes if note not in (NOT_PERSONAL, UNSURE, *menu.notes)]


def _just_given(service: Service, profile: Profile) -> dict[int, Checkin]:
    since = (datetime.now() - SAME_GLASS).isoformat()
    latest = service.profiles.ratings.of_lines(profile.id)
    return {line: one for line, one in latest.items() if (one.time or "") > since}


def _cards(rows: Iterable[Pick], place: Place, given: dict[int, Checkin]) -> list[Card]:
    """One for each beer, though it be on draught and in bottles."""
    cards: dict[Hashable, Card] = {}
    offered = place.offered
    for pick in rows:
        line = offered[pick.position - 1]
        key = place.sameness(line.drink)
        if key in cards:
            cards[key].others.append(line)
            cards[key] = cards[key]._replace(given=cards[key].given or given.get(line.id))
        else:
            cards[key] = Card(pick, line, [], given.get(line.id))
    return list(cards.values())


@router.post("/tonight")
def set_wishes(
    request: Request, service: Served, profile: Visitor, wishes: Annotated[Wishes, Form()]
) -> Response:
    options = wishes.options()
    try:
        Filters(**options)
        service.profiles.drinker(profile).preferring(want=wishes.want or None)
    except InputError as error:
        return refusal(request, 422, error.message, {"wishes": wishes}, "/picks")
    lasting = {"diet": ", ".join(options.pop("diet", ())), "avoid": options.pop("avoid", "")}
    if lasting != {"diet": profile.diet, "avoid": profile.avoid}:
        service.profiles.store.update(profile.id, **lasting)
    service.profiles.store.set_tonight(profile.id, options)
    return go_back(request, "/picks", page=None)


@router.post("/tonight/clear")
def clear_wishes(service: Served, profile: Visitor) -> Response:
    """The diet stays: it is never dropped along with something else."""
    service.profiles.store.set_tonight(profile.id, {})
    return go_to("/picks")


@router.get("/plan")
def plan(
    request: Request, service: Served, profile: MaybeVisitor, limits: Annotated[Limits, Query()]
) -> Response:
    if not (profile and (place := service.profiles.places.current(profile.id))):
        return page(request, "no_list", tab="picks")
    drinker, wishes = service.profiles.drinker(profile), wishes_of(service, profile)
    menu = place.menu(drinker)
    found = service.site.plan(menu, drinker, public=True, **dict(limits), **wishes.options())
    given, offered = _just_given(service, profile), place.offered
    lines = [offered[pick.position - 1] for pick in found.rows]
    cards = [
        Card(p, line, [], given.get(line.id)) for p, line in zip(found.rows, lines, strict=True)
    ]
    return page(
        request,
        "plan",
        place=place,
        stops=list(zip(cards, found.stops, strict=True)),
        unit=found.unit,
        notes=notes_to_show(found, menu),
        scale=drinker.scale,
        limits=limits,
        wishes=wishes,
    )
