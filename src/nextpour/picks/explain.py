"""Every sentence of a pick, read from its prediction or from the model of choice.

A sentence that quotes the drinker's plain figures is given only where those ratings also pull the
prediction the same way.
"""

import re
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cache, lru_cache
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nextpour.arrays import Flags, Floats, Ints
from nextpour.beer.drink import Drink
from nextpour.beer.names import is_generic
from nextpour.drinker.averages import GroupAverage, Target
from nextpour.drinker.config import CONFIG
from nextpour.drinker.features import ModelFeatures
from nextpour.drinker.preferences import Fit, Preferences
from nextpour.drinker.prior import TOPICS
from nextpour.drinker.stars import from_stars, star_size, to_stars
from nextpour.drinker.terms import (
    BREWERY_SLOT,
    KEYED,
    NAME_TAGS,
    NO_STYLE,
    SEASONS,
    STRENGTH_COLUMN,
    TAG_COLUMNS,
    lineages,
    season_of,
    styles,
)
from nextpour.models.data import UNKNOWN
from nextpour.picks.choose import Grounds
from nextpour.picks.predict import Prediction, own_rating_weight, own_ratings
from nextpour.picks.results import title_of
from nextpour.reading.tables import Scale
from nextpour.text import counted, listed

NOTICEABLE, NOTABLE = 0.03, 0.1  # stars
UNUSUALLY_STRONG = 0.9  # the share of what a drinker orders that such a drink is stronger than
GUESS = "A guess: nothing is known of its style or maker"
_UNRATED = "You have had it, but gave no rating"
_MOST_REASONS, _MOST_CITED, _ENOUGH_BEERS = 3, 3, 3
_NOTABLE_STRENGTH = 0.28  # in log ABV: under 4.5% or over 8%
# For a drink that wins with little to be said for it: where it most beats the others.
_ADVANTAGES = {
    "own_rating": "Your rating of it beats what most here promise",
    "preferences": "It fits what you said better than most here",
    "crowd_score": "Its crowd score does more for it than most here",
    "reputation": "Its style and strength promise more than most here",
    "community": "People rate it above most here",
    "similar_tastes": "People with your taste prefer it to most here",
    "style": "Its style suits you better than most here",
    "brewery": "Its brewery suits you better than most here",
    "strength": "Its strength suits you better than most here",
}


class ReasonKind(IntEnum):
    """In the order in which they earn a place."""

    STATED = 0  # what the drinker said of this drink or its like; always told
    PERSONAL = 1
    GENERAL = 2  # what other people think
    ASIDE = 3  # a fact that neither raises nor lowers the rating; always told


class Reason(NamedTuple):
    text: str
    effect: float = 0  # on the prediction, in stars; under zero it counts against the drink
    kind: ReasonKind = ReasonKind.PERSONAL


_PLAIN = Reason("Nothing known of it stands out")


def explain(prediction: Prediction, row: int, rivals: Ints | None = None) -> list[Reason]:
    """The reasons to tell, with the largest first. `rivals` are the drinks that it has beaten.

    A good or winning drink leads with what is for it, and any other with what is against it.
    """
    by_algorithm = prediction.model_share[row] >= 0.5
    source = (_AlgorithmReasons if by_algorithm else _TasteReasons)(prediction, row)
    reasons = [*source.stated(), *source.learned(), *_unusual(prediction, row)]
    if move := source.effect("preferences"):
        # What others think is not worth telling where the drinker has said the opposite.
        reasons = [r for r in reasons if r.kind != ReasonKind.GENERAL or r.effect * move > 0]
    if is_guess(prediction, row):
        return [Reason(GUESS, kind=ReasonKind.ASIDE), *_arranged(reasons, 1)]
    if rivals is None:
        told = _arranged(reasons, 1 if prediction.stars[row] >= prediction.usual else -1)
    else:
        told = _arranged([*reasons, *_advantage(prediction, row, rivals, reasons)], 1)
        told.sort(key=lambda r: (r.kind == ReasonKind.ASIDE, r.effect < 0))
    return told or [_PLAIN]


def beside_choice(chosen: list[str], reasons: list[Reason], rated: bool) -> list[Reason]:
    """Why a beer was chosen, then the first thing for its rating and the first against."""
    stated = [r for r in reasons if r.kind == ReasonKind.STATED and r.text != _UNRATED]
    rest = [r for r in reasons if rated and r.kind != ReasonKind.STATED and r != _PLAIN]
    sides = [[r for r in rest if np.sign(r.effect) == side][:1] for side in (1, -1, 0)]
    why = [Reason(text) for text in chosen if text != _PLAIN.text]
    return [*stated, *why, *chain(*sides)] or [_PLAIN]


def choice_reasons(grounds: Grounds, beers: pl.DataFrame) -> pl.Series:
    """A list of sentences for each row, from the model of choice. `beers` has their details."""
    breweries, styles = beers["brewery"], beers["style"]

    def leading_to_it(first: Ints, second: Ints) -> list[str]:
        cited = np.setdiff1d(np.append(first, second), UNKNOWN)
        ids, names, makers = (beers[n].gather(cited).to_list() for n in ("beer", "name", "brewery"))
        titles = {
            at: _title(name or beer, maker)
            for at, beer, name, maker in zip(cited.tolist(), ids, names, makers, strict=True)
        }
        also = {at: f" and {title}" for at, title in titles.items()} | {UNKNOWN: ""}
        pairs = zip(first.tolist(), second.tolist(), strict=True)
        return [f"People who had {titles[one]}{also[two]} go on to this" for one, two in pairs]

    def from_brewery(count: int, brewery: str) -> str:
        return f"You have had {counted(count, 'beer')} from {brewery}"

    def of_style(style: str, count: int, had: int) -> str:
        return f"You often choose {style} ({count:,} of your {had:,} beers)"

    def again(times: float) -> str:
        return f"You have had {times:,.0f} of these" if times >= 2 else "You have had it before"

    def popular(people: int) -> str:
        return f"{counted(people, 'person has', 'people have')} had it"

    def each(sentence: Callable[..., str], *columns: Any) -> list[str]:
        return list(map(cache(sentence), *(pl.Series(one).to_list() for one in columns)))

    g = grounds
    kinds: list[tuple[Flags, Callable[[Ints], Any]]] = [
        (g.times_had > 0, lambda at: each(again, g.times_had[at])),
        (g.first_cited >= 0, lambda at: leading_to_it(g.first_cited[at], g.second_cited[at])),
        (
            g.of_brewery > 0,
            lambda at: each(from_brewery, g.of_brewery[at], breweries.gather(g.beer[at])),
        ),
        (
            g.of_style > 0,
            lambda at: each(of_style, styles.gather(g.beer[at]), g.of_style[at], g.beers_had[at]),
        ),
        (g.people > 0, lambda at: each(popular, g.people[at])),
        (g.trending, lambda at: ["It has been growing in popularity"] * len(at)),
        (g.new, lambda at: ["Few have had it yet, so it is judged by beers like it"] * len(at)),
    ]
    unexplained = ~np.any([holds for holds, _ in kinds], axis=0)
    kinds.append((unexplained, lambda at: [_PLAIN.text] * len(at)))
    rows = [np.flatnonzero(holds) for holds, _ in kinds]
    said = [say(at) for at, (_, say) in zip(rows, kinds, strict=True) if len(at)]
    order = np.argsort(row := np.concatenate(rows), kind="stable")
    texts = pl.Series(list(chain(*said)), dtype=pl.String).gather(order)
    table = pl.DataFrame({"row": row[order], "reasons": texts})
    return table.set_sorted("row").group_by("row", maintain_order=True).agg("reasons")["reasons"]


@lru_cache(1 << 14)
def _title(name: str, brewery: str | None) -> str:
    return title_of(Drink(name=name, brewery=brewery))


def is_guess(prediction: Prediction, row: int) -> bool:
    """Whether the prediction rests on nothing but the drinker's level and the drink's strength."""
    features, model = prediction.features, prediction.drinker.model
    if features.style[row] != NO_STYLE or prediction.had[row] or features.crowd[row] > 0:
        return False
    if model and model.rater_counts[features.beer[row]]:
        return False
    if prediction.forecast and features.design.values[row, BREWERY_SLOT]:
        brewery = features.design.keys[row, BREWERY_SLOT : BREWERY_SLOT + 1]
        if prediction.drinker.posterior.ratings.find(brewery)[0] >= 0:
            return False
    evidence = ("style", "preferences")
    sizes = (abs(prediction.effects[name][row]) for name in evidence if name in prediction.effects)
    traits = features.traits
    placed = traits is not None and max(traits.style[row], traits.brewery[row]) != UNKNOWN
    return bool(not placed and max(sizes, default=0) < NOTICEABLE)


def wishes(said: Preferences, fit: Fit, row: int, move: float = 0) -> Iterator[Reason]:
    """How a drink answers what was said. `move` is what that did to the prediction."""
    found = list(compress(said.stated, fit.applies[:, row]))
    size = max(abs(move), NOTICEABLE) * (-1 if fit.disliked[row] else 1)
    tastes = [
        preference for preference in found if preference in said.tastes and not preference.hedge
    ]
    if tastes:
        words = listed([w.words if w.of_style else f"“{w.words}”" for w in tastes])
        words = re.sub("“(like [^”]+)”", r"beers \1", words)
        text = f"You said that you {'dislike' if fit.disliked[row] else 'like'} {words}"
        yield Reason(text, size, ReasonKind.STATED)
    if others := listed([f"“{preference}”" for preference in found if preference not in tastes]):
        text = f"{'Does not fit' if fit.disliked[row] else 'Fits'} {others}"
        yield Reason(text, size, ReasonKind.STATED)
    if fit.shortfall[row] and not fit.disliked[row]:
        asked = [
            preference
            for preference in said.tonight
            if preference.liked and not preference.optional and preference not in found
        ]
        missed = listed(
            [f"“{w}”" for w in asked if w.required or all(f.required or f.optional for f in found)],
            "or",
        )
        yield Reason(f"Does not fit {missed}", -NOTICEABLE, ReasonKind.STATED)


def least_pleased(name: str, stars: float, scale: Scale) -> Reason:
    """For a shared drink, which this person will rate `stars` over their average."""
    if abs(stars) < NOTABLE:
        return Reason(f"The least pleased, {name}, is at about their average")
    return Reason(f"The least pleased, {name}, is {_gap(stars, scale)} their average", stars)


def _gap(stars: float, scale: Scale) -> str:
    """'0.4 above', in the points of the scale."""
    points = f"{abs(stars) * star_size(scale):.{0 if scale.high > 20 else 1}f}"
    return f"{points} {'above' if stars > 0 else 'below'}"


def _unusual(prediction: Prediction, row: int) -> Iterator[Reason]:
    share = prediction.drinker.habits.share_weaker(prediction.features.abv[row : row + 1])[0]
    if share >= UNUSUALLY_STRONG:
        text = f"Stronger than {min(int(100 * share), 99)}% of what you drink"
        yield Reason(text, kind=ReasonKind.ASIDE)


def _arranged(reasons: list[Reason], side: int) -> list[Reason]:
    """Those on `side`, then the strongest on the other, then the plain facts."""
    stated = [r for r in reasons if r.kind == ReasonKind.STATED]
    weighed = [r for r in reasons if r.kind != ReasonKind.STATED and abs(r.effect) >= NOTICEABLE]
    weighed.sort(key=lambda r: -abs(r.effect))
    agreeing = [r for r in weighed if r.effect * side > 0]
    agreeing[1:] = sorted(agreeing[1:], key=lambda r: r.kind)
    room = max(_MOST_REASONS - len(stated), 1)
    opposing = [r for r in weighed if r.effect * side < 0]
    notable = sum(1 for r in opposing[:1] if abs(r.effect) >= NOTABLE)
    told = [*stated, *agreeing[:room], *opposing[: max(room - len(agreeing), notable)]]
    return told + [r for r in reasons if r.kind == ReasonKind.ASIDE]


def _advantage(
    prediction: Prediction, row: int, rivals: Ints, reasons: list[Reason]
) -> Iterator[Reason]:
    """What put a drink on top, where its other reasons do not account for that."""
    best = max((reason.effect for reason in reasons), default=0)
    if best >= NOTABLE or any(r.kind == ReasonKind.STATED and r.effect >= 0 for r in reasons):
        return
    leads = {
        name: float(effect[row] - effect[rivals].mean())
        for name, effect in prediction.effects.items()
        if name in _ADVANTAGES and (name != "own_rating" or prediction.had[row])
    }
    name = max(leads, key=leads.__getitem__, default="")
    if name and leads[name] >= max(2 * best, NOTICEABLE):
        yield Reason(_ADVANTAGES[name], leads[name])
    elif best < NOTICEABLE and prediction.stars[row] > prediction.stars[rivals].mean() + 0.005:
        yield Reason("Less counts against it than against most here", NOTICEABLE)


class _Reasons:
    """The sentences that read alike, whichever model spoke."""

    def __init__(self, prediction: Prediction, row: int) -> None:
        self.prediction, self.row, self.drinker = prediction, row, prediction.drinker
        self.features, self.model = prediction.features, prediction.drinker.model
        self.drink, self.beer = self.features.drinks[row], int(self.features.beer[row])
        self.number, self.own_row = int(self.features.style[row]), int(prediction.own_row[row])
        self.style = None if self.number == NO_STYLE else styles()[self.number]
        self.raters = int(self.model.rater_counts[self.beer]) if self.model else 0

    def effect(self, name: str) -> float:
        found = self.prediction.effects.get(name)
        return 0.0 if found is None else float(found[self.row])

    def rating(self, stars: float) -> str:
        return f"{round(from_stars(stars, self.drinker.scale), 2):g}"

    def gap(self, stars: float) -> str:
        return _gap(stars, self.drinker.scale)

    def own_ratings(self) -> tuple[float, int]:
        """The drinker's ratings of this very beer: their mean in stars, and how many they are."""
        raise NotImplementedError

    def stated(self) -> Iterator[Reason]:
        if self.prediction.fit:
            preferences, move = self.drinker.preferences, self.effect("preferences")
            yield from wishes(preferences, self.prediction.fit, self.row, move)
        if not self.prediction.had[self.row]:
            return
        stars, count = (0, 0) if self.own_row == UNKNOWN else self.own_ratings()
        if not count:
            yield Reason(_UNRATED, kind=ReasonKind.STATED)
            return
        times = f" on average ({count} ratings)" if count > 1 else ""
        gap = stars - self.prediction.usual
        text = f"You gave it {self.rating(stars)}{times}"
        yield Reason(text, gap * (abs(gap) >= NOTABLE), ReasonKind.STATED)

    def average(
        self, what: str, group: GroupAverage, effect: float, *others: float
    ) -> Reason | None:
        """The drinker's plain figures for some beers, if every effect of those agrees."""
        agreed = all(part * group.gap > 0 for part in (effect, *others))
        if not agreed or abs(group.gap) < NOTABLE or abs(effect) < NOTICEABLE:
            return None
        count = counted(group.beers, "beer")
        text = f"You rate {what} {self.gap(group.gap)} your average ({count})"
        return Reason(text, min(effect, group.gap, key=abs))

    def season(self) -> Reason | None:
        if abs(effect := self.effect("season")) < NOTICEABLE:
            return None
        season = SEASONS[season_of(self.prediction.days[self.row])]
        text = f"{'Best' if effect > 0 else 'Less liked'} in {season}"
        return Reason(text, effect, ReasonKind.GENERAL)

    def flavour(self) -> Reason | None:
        """From the beer's reviews, or else from the menu's description."""
        flavours = self.model.flavours if self.model else None
        if flavours is None:
            return None
        found = (
            flavours.notes(self.beer) if self.raters else flavours.notes_in(self.drink.description)
        )
        if not found:
            return None
        notes, effect = listed(found[:_MOST_CITED]), self.effect("flavour")
        guessed = self.features.by_flavour[self.row]
        if abs(effect) >= NOTICEABLE and not guessed:
            verdict = "suits you" if effect > 0 else "is not your kind"
            return Reason(f"Its flavour ({notes}) {verdict}", effect)
        source = "Reviewers' notes:" if self.raters else "Described as"
        kin = f", much like {self.style.plural}" if guessed and self.style else ""
        return Reason(f"{source} {notes}{kin}", kind=ReasonKind.ASIDE)


class _AlgorithmReasons(_Reasons):
    """For a member of a model's community."""

    def __init__(self, prediction: Prediction, row: int) -> None:
        super().__init__(prediction, row)
        assert self.drinker.member
        assert self.model
        self.member, self.trained = self.drinker.member, self.model
        self.stars: Floats = to_stars(self.member.rating, self.model.scale)

    def own_ratings(self) -> tuple[float, int]:
        stars = float(own_ratings(self.drinker, np.array([self.own_row]))[0])
        return stars, int(np.isfinite(stars))

    def learned(self) -> Iterator[Reason]:
        found = [self._community(), self.season(), *self._tastes(), self.flavour()]
        if self.beer != UNKNOWN and self.member.user != UNKNOWN:
            found += [self._like_beers(), self._like_users()]
        return filter(None, found)

    def _community(self) -> Reason | None:
        effect = self.effect("community")
        rated = self.own_row != UNKNOWN and self.own_ratings()[1]
        whole = effect / (1 - own_rating_weight(self.drinker) * rated)
        if self.raters:
            text = (
                f"People rate it {self.gap(whole)} the average ({counted(self.raters, 'rating')})"
            )
        else:
            text = f"Beers like it are rated {self.gap(whole)} the average"
        return Reason(text, effect, ReasonKind.GENERAL) if abs(whole) >= 0.05 else None

    def _group(self, rows: Flags) -> GroupAverage:
        count = int(rows.sum())
        return GroupAverage(
            count, float(self.stars[rows].mean() - self.stars.mean()) if count else 0
        )

    def _tastes(self) -> Iterator[Reason]:
        traits, rated = self.features.traits, self.member.traits
        if traits is None or not len(self.stars):
            return

        def comparison(what: str, name: str) -> Reason:
            effect = self.effect(name)
            more = "more" if effect > 0 else "less"
            return Reason(f"You like {what} {more} than most people do", effect)

        if abs(effect := self.effect("style")) >= NOTICEABLE:
            quoted, what = None, self.style.plural if self.style else "this style"
            if self.style:
                had = lineages()[self.trained.index(ModelFeatures).style_numbers[rated.style]]
                # The narrowest style that they have had: a dislike reaches its untried kin.
                lineage = zip(self.style.lineage, lineages()[self.number], strict=False)
                for style, number in reversed(list(lineage)):
                    if (group := self._group((had == number).any(axis=1))).beers:
                        what, quoted = style.plural, self.average(style.plural, group, effect)
                        break
            yield quoted or comparison(what, "style")
        if abs(effect := self.effect("brewery")) >= NOTICEABLE:
            name, code = self.drink.brewery or "this brewery", traits.brewery[self.row]
            group = self._group((rated.brewery == code) & (code != UNKNOWN))
            yield self.average(name, group, effect) or comparison(name, "brewery")
        yield comparison("beers of this strength", "strength")
        kinship = self.effect("similar_tastes") + self.effect("limit")
        if kinship * self.effect("similar_tastes") > 0:
            good = self.prediction.stars[self.row] >= self.prediction.usual
            verdict = (
                "highly"
                if good and kinship > 0
                else f"{'higher' if kinship > 0 else 'lower'} than others do"
            )
            yield Reason(f"People with your taste rate it {verdict}", kinship)

    def _like_beers(self) -> Reason | None:
        evidence = self.member.scorer.beers_behind(self.member.user, self.beer)
        if evidence is None:
            return None
        total = float(evidence.contributions.sum())
        side = 1 if total >= 0 else -1
        gaps = self.stars[self.member.beer.searchsorted(evidence.positions)] - self.stars.mean()
        pulls = (
            side * evidence.contributions * (side * gaps >= 0) * (evidence.positions != self.beer)
        )
        cited = [
            int(evidence.positions[at]) for at in np.argsort(-pulls)[:_MOST_CITED] if pulls[at] > 0
        ]
        beers = (self.trained.catalogue.matcher[at] for at in cited)
        names = listed([beer.name or beer.beer or "" for beer in beers])
        verb = "liked" if side > 0 else "did not care for"
        return self._neighbours(f"Because you {verb} {names}", total) if cited else None

    def _like_users(self) -> Reason | None:
        evidence = self.member.scorer.users_behind(self.member.user, self.beer)
        if evidence is None:
            return None
        total = float(evidence.contributions.sum())
        agreeing = int((evidence.contributions * total > 0).sum())
        people = counted(len(evidence.positions), "person", "people")
        way = "up" if total > 0 else "down"
        text = f"Of the {people} closest to your taste, {agreeing} pull it {way}"
        return self._neighbours(text, total) if agreeing else None

    def _neighbours(self, text: str, points: float) -> Reason:
        """Neighbours are all that these algorithms have to show, so they are always told."""
        size = max(abs(points) / star_size(self.trained.scale), NOTICEABLE)
        return Reason(text, float(np.copysign(size, points)))


class _TasteReasons(_Reasons):
    """From the terms of the taste model: the drinker's own, or else other people's."""

    def __init__(self, prediction: Prediction, row: int) -> None:
        super().__init__(prediction, row)
        assert prediction.forecast
        self.forecast, self.posterior = prediction.forecast, self.drinker.posterior
        self.population, self.beers = self.posterior.population, self.drinker.beers
        if self.drinker.user != UNKNOWN and self.drinker.member:
            self.own_row = UNKNOWN  # an outside drink, which no trained user has had
        self.averages, self.scored = self.drinker.averages, bool(self.forecast.scored[row])
        self.dense = self.features.design.dense[row]
        self.places = self.posterior.ratings.find(self.features.design.keys[row])
        # The terms count for what the drinker's own ratings of this very beer leave to them.
        self.share = 1 - float(self.beers.own_weight[self.own_row])
        self.parts = self.forecast.parts[row] * self.share
        self.keyed: list[float] = self.parts[-len(KEYED) :].tolist()
        self.slope = 0 if self.scored else self.posterior.general_slope * self.share

    def own_ratings(self) -> tuple[float, int]:
        return float(self.beers.average[self.own_row]), int(self.beers.count[self.own_row])

    def learned(self) -> Iterator[Reason]:
        tags = self.dense[TAG_COLUMNS].nonzero()[0].tolist()
        own, general = self._style_average(), self._reputation() or self._strength()
        found = [
            own,
            None if own and general and abs(general.effect) < abs(own.effect) else general,
            *(self._tag_average(tag) or self._tag_reputation(tag) for tag in tags),
            self._crowd() if self.scored else self._community(),
            self._example(),
            self._drift(),
            self.flavour(),
            self._brewery(),
            self.season(),
        ]
        reasons = list(filter(None, found))
        thin = sum(abs(reason.effect) >= NOTICEABLE for reason in reasons) < 2
        return filter(None, [self._acquaintance() if thin else None, *reasons])

    def _average(self, what: str, group: GroupAverage, own: float, effect: float) -> Reason | None:
        """`own` is the term for just these beers, and `effect` all that they bear on."""
        # The same beers may also be this brewery's, and pull the other way through it.
        return self.average(what, group, effect, own, effect + self.effect("brewery"))

    def _style_average(self) -> Reason | None:
        """For the narrowest style with enough ratings to go by."""
        found = []
        for depth, style in enumerate(self.style.lineage if self.style else ()):
            group = self.averages.of_key(self.places[depth])
            effect = self.effect("style") + self.effect("drift") - sum(self.keyed[:depth])
            if reason := self._average(style.plural, group, self.keyed[depth], effect):
                found.append((group.beers >= _ENOUGH_BEERS, depth, reason))
        return max(found)[-1] if found else None

    def _tag_average(self, tag: int) -> Reason | None:
        group, own = self.averages.of_tag(tag), float(self.parts[TAG_COLUMNS[tag]])
        enough = group.beers >= _ENOUGH_BEERS
        return self._average(NAME_TAGS[tag].plural, group, own, own) if enough else None

    def _brewery(self) -> Reason | None:
        place = self.places[BREWERY_SLOT]
        name = self.drink.brewery or (place >= 0 and self.beers.matcher.brewery_of(self.drink))
        if name and place >= 0:
            group = self.averages.of_key(place)
            return self._average(name, group, self.keyed[BREWERY_SLOT], self.effect("brewery"))
        if name and self.own_row == UNKNOWN and self.beers.has_breweries:
            return Reason("Brewery new to you", kind=ReasonKind.ASIDE)
        return None

    def _example(self) -> Reason | None:
        if self.places[0] < 0 or self.share < 1:
            return None
        mean, day = float(self.forecast.mean[self.row]), float(self.prediction.days[self.row])
        side = 1 if mean >= self.posterior.usual else -1
        target = Target(self.places, self.dense[STRENGTH_COLUMN], day, mean)
        found = self.averages.example(target, side, self.scored)
        if found is None or not (like := self.beers.features.drinks[found]).name:
            return None
        vague = like.brewery and len(like.name.split()) < 3 and is_generic(like.name)
        name = f"{like.brewery} {like.name}" if vague else like.name
        rating = self.rating(float(self.beers.average[found]))
        return Reason(f"Like {name}, which you gave {rating}", side * NOTICEABLE)

    def _drift(self) -> Reason | None:
        """A term that is high in every year is a liking, not a drift."""
        effect = self.effect("drift")
        if abs(effect) < NOTABLE or self.places[0] < 0 or not self.style:
            return None
        first = np.array([self.averages.first_day(self.places[0])])
        then = self.posterior.forecast(self.features.take(np.array([self.row])), first).parts[0]
        change = effect / self.share - then @ self._topic("drift")
        text = f"You have {'warmed to' if effect > 0 else 'cooled on'} {self.style.family.plural}"
        return Reason(text, effect) if change * effect > 0 and abs(change) >= 2 * NOTABLE else None

    def _acquaintance(self) -> Reason | None:
        """For a drink of which there is little else to say."""
        if not self.style or self.own_row != UNKNOWN or not self.beers.has_styles:
            return None
        place = self.places[len(self.style.lineage) - 1]
        group = self.averages.of_key(place)
        if place < 0:
            return Reason("Style new to you", kind=ReasonKind.ASIDE)
        if group.beers < _ENOUGH_BEERS or abs(group.gap) >= NOTABLE:
            return None
        text = f"You rate {self.style.plural} near your average ({counted(group.beers, 'beer')})"
        return Reason(text, kind=ReasonKind.ASIDE)

    def _reputation(self) -> Reason | None:
        if not self.style or self.slope <= 0:
            return None
        prior, effect = self.population.prior, self.effect("reputation")
        usual = prior.style_scores[self.number] - prior.median_score
        if effect * usual <= 0 or abs(usual) < NOTABLE:
            return None
        text = (
            f"Most people rate {self.style.plural} {'highly' if effect > 0 else 'on the low side'}"
        )
        return Reason(text, effect, ReasonKind.GENERAL)

    def _topic(self, name: str) -> Floats:
        return self.population.topics[:, list(TOPICS).index(name)]

    def _built_in(self, weight: float) -> float:
        """What a weight of the built-in prior adds to this drink's rating."""
        return weight * self.slope * (1 - self.population.membership)

    def _strength(self) -> Reason | None:
        if not self.drink.abv or abs(self.dense[STRENGTH_COLUMN]) < _NOTABLE_STRENGTH:
            return None
        weights = self.population.prior.weight_row * self._topic("strength")[: len(self.dense)]
        effect = self.effect("strength") + self._built_in(float(self.dense @ weights))
        side = "in its favour" if effect > 0 else "against it"
        text = f"Its strength, {self.drink.abv:g}%, counts {side}"
        return Reason(text, effect, ReasonKind.GENERAL) if abs(effect) >= NOTABLE else None

    def _tag_reputation(self, tag: int) -> Reason | None:
        general = self._built_in(self.population.prior.weights[TAG_COLUMNS[tag]])
        effect, what = general + self.parts[TAG_COLUMNS[tag]], NAME_TAGS[tag].plural.capitalize()
        text = f"{what} tend to be rated {'higher' if general > 0 else 'lower'}"
        return Reason(text, effect, ReasonKind.GENERAL) if general * effect > 0 else None

    def _crowd(self) -> Reason | None:
        score, effect = float(self.features.crowd[self.row]), self.effect("crowd_score")
        text = f"The crowd gives it {'only ' if effect < -NOTABLE else ''}{score:.2f} out of 5"
        agreed = effect * (score - CONFIG.typical_score) > 0
        return Reason(text, effect, ReasonKind.GENERAL) if agreed else None

    def _community(self) -> Reason | None:
        """What the model's people think of this very beer, or of its brewery and flavour."""
        if self.model is None or self.slope <= 0:
            return None
        effect = self.effect("community")
        side = "above" if effect > 0 else "below"
        if self.raters:
            text = f"People rate it {side} others of its kind ({counted(self.raters, 'rating')})"
        else:
            text = f"People rate beers like it {side} others of their style"
        return Reason(text, effect, ReasonKind.GENERAL)
