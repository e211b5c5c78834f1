"""What is said of an answer as a whole."""

from dataclasses import replace

import numpy as np

from nextpour.arrays import Ints
from nextpour.drinker.features import DrinkFeatures
from nextpour.drinker.learning import Drinker
from nextpour.drinker.preferences import Preferences
from nextpour.drinker.stars import figure, from_stars
from nextpour.drinker.wishes import Preference
from nextpour.errors import Message, Option
from nextpour.models.data import UNKNOWN
from nextpour.picks.explain import NOTICEABLE, UNUSUALLY_STRONG, is_guess
from nextpour.picks.order import priority, shortfall
from nextpour.picks.predict import Prediction
from nextpour.picks.results import money, title_of
from nextpour.reading.menus.menu import Menu
from nextpour.text import counted, listed

NOT_PERSONAL = Message(
    "These picks are not personal: they are what most people prefer.",
    "Add your ratings or the styles that you like.",
)
UNSURE = Message(
    "The reading of this menu is unsure: drinks may be missing or misread.",
    "Check the picks against the menu.",
)
_LEANS = {
    "usual": "the styles and strengths that you order most",
    "adventurous": "drinks that are new to you and may be better than predicted",
}
_POOR = 0.15  # stars under a drinker's average, at which a drink does not suit them
_MOST_GUESSES = 50  # that are passed over to find the best known drink
_NEARLY_AS_GOOD = 0.15  # stars
_MUCH_LESS = 0.7  # of a price


def of_menu(menu: Menu) -> list[Message]:
    return [*menu.report.notes, *menu.notes, *[UNSURE] * menu.unsure]


def of_drinker(drinker: Drinker, mood: str | None = None, by_choice: bool = False) -> list[Message]:
    """`by_choice` says that what they have had counts too, rated or not."""
    notes, model = [], drinker.model
    if not (drinker.personal or (by_choice and (drinker.user != UNKNOWN or len(drinker.beers)))):
        notes.append(NOT_PERSONAL)
    elif model and model.has_ratings and drinker.history and not model.scorer.reads_traits:
        cause = f"{model.algorithm} cannot learn from ratings that it was not trained on"
        notes.append(
            Message(f"{cause}, so these figures are the taste model's, helped by its means.")
        )
    if mood == "usual" and not drinker.habits:
        cause = "Nothing is known of what you usually order, so the mood plays no part."
        notes.append(Message(cause, "Give {option}.", Option("history")))
    elif mood:
        notes.append(Message(f"The order leans to {_LEANS[mood]}, as well as to the rating."))
    return notes


def said_back(stated: tuple[Preference, ...], diets: tuple[str, ...]) -> str:
    """'light (up to 5.3%) or stout; not too bitter'."""

    def glossed(preference: Preference) -> str:
        return f"{preference} ({preference.gloss})" if preference.gloss else str(preference)

    choices = listed(
        [glossed(w) for w in stated if w.liked and not (w.required or w.optional)], "or"
    )
    musts = [glossed(w) for w in stated if w.required or not w.liked]
    leanings = [
        str(w) if w.of_price else f"if possible, {glossed(w)}" for w in stated if w.optional
    ]
    return "; ".join(filter(None, (choices, *musts, *leanings, *diets)))


def understood(preferences: Preferences) -> list[Message]:
    said = said_back(preferences.tonight, preferences.diets)
    if preferences.max_price is not None:
        said = f"{said}; a price of up to {preferences.max_price:g}".removeprefix("; ")
    elif not preferences.tonight:
        return []
    return [Message(f"Understood: {said}.")]


def unmet(stated: tuple[Preference, ...], features: DrinkFeatures, allowed: Ints) -> list[str]:
    """The likes that no drink fits, in quotation marks."""
    likes = (preference for preference in stated if preference.liked and not preference.optional)
    return [f"“{w}”" for w in likes if not (w.condition.miss(features)[allowed] <= 0).any()]


def priced_only(said: Preferences, features: DrinkFeatures) -> tuple[Preferences, list[Message]]:
    """Without "cheap" and the like if the menu has no prices, and the note that says so."""
    idle = [preference for preference in said.tonight if preference.of_price]
    if not idle or any(drink.price is not None for drink in features.drinks):
        return said, []
    rest = replace(said, tonight=tuple(w for w in said.tonight if w not in idle))
    return rest, [Message(f"No prices are stated, so “{idle[0]}” plays no part.")]


def of_wishes(
    preferences: Preferences, features: DrinkFeatures, allowed: Ints, shown: int
) -> list[Message]:
    """What was understood, and whether the drinks that are `allowed` have it."""
    if not preferences.tonight:
        return understood(preferences)
    active, idle = priced_only(preferences, features)
    notes, fit = [*understood(active), *idle], preferences.fit(features)
    fitting = int((fit.shortfall[allowed] == 0).sum())
    absent = unmet(preferences.tonight, features, allowed)
    if not fitting:
        what = listed(absent, "or") or "all of that"
        closest = ", so the closest come first" if np.ptp(fit.shortfall[allowed]) else ""
        notes.append(Message(f"Nothing here fits {what}{closest}."))
    elif absent:
        notes.append(Message(f"Nothing here fits {listed(absent, 'or')}."))
    if 0 < fitting < shown < len(allowed):
        verb = "fits" if fitting == 1 else "fit"
        notes.append(Message(f"Only {counted(fitting, 'drink')} {verb}."))
    return notes


def nothing_suits(prediction: Prediction, rows: Ints) -> list[Message]:
    drinker = prediction.drinker
    if not len(rows) or not drinker.personal:
        return []
    # A guess may come first only because all that is known is poor.
    best = rows[np.argsort(-prediction.stars[rows], kind="stable")[:_MOST_GUESSES]].tolist()
    first = next((row for row in best if not is_guess(prediction, row)), best[0])
    nothing = "Nothing here" if first == best[0] else "Guesses aside, nothing here"
    gap = prediction.stars[first] - prediction.usual
    if drinker.has_ratings and gap < NOTICEABLE:
        top = figure(prediction.mean[first], drinker.scale)
        usual = figure(from_stars(prediction.usual, drinker.scale), drinker.scale)
        verdict = "suits you well" if gap < -_POOR else "stands out for you"
        return [Message(f"{nothing} {verdict}: the best is {top}, and you usually give {usual}.")]
    if prediction.fit and not drinker.preferences.tonight and prediction.fit.disliked[rows].all():
        return [
            Message("Nothing here suits you well: even the best is of a kind that you dislike.")
        ]
    return []


def better_value(prediction: Prediction, order: Ints) -> list[Message]:
    """The best drink that is nearly as good as the first in `order`, for much less."""
    drinks = prediction.features.drinks
    if not len(order) or not (dear := drinks[(first := order[0])]).price:
        return []
    scores = np.array([prediction.stars, priority(prediction, None)])
    good = (scores[:, order] >= scores[:, [first]] - _NEARLY_AS_GOOD).all(axis=0)
    for row in order[good].tolist():
        cheap = drinks[row]
        if cheap.price is None or cheap.currency != dear.currency or cheap.is_doubtful:
            continue
        smaller = max(dear.size_ml / cheap.size_ml, 1) if dear.size_ml and cheap.size_ml else 1
        if cheap.price * smaller <= _MUCH_LESS * dear.price and cheap.name != dear.name:
            ours, theirs = (
                figure(prediction.mean[at], prediction.drinker.scale) for at in (row, first)
            )
            prices = f"{money(cheap.price, cheap.currency)}, not {money(dear.price, dear.currency)}"
            cause = f"{title_of(cheap)} is nearly as good as {title_of(dear)} for less"
            return [Message(f"{cause}: {prices} ({ours} against {theirs}).")]
    return []


def usual_strength(prediction: Prediction, shown: Ints, order: Ints) -> tuple[Ints, list[Message]]:
    """Where all that is `shown` is unusually strong, the best drink of their usual strength."""
    habits, features, short = prediction.drinker.habits, prediction.features, shortfall(prediction)
    if not len(shown) or (habits.share_weaker(features.abv[shown]) < UNUSUALLY_STRONG).any():
        return order[:0], []
    low, high = habits.usual_range
    order = order[(features.strength[order] <= high) & (short[order] <= short[shown].max())]
    best = order[np.argsort(features.strength[order] < low, kind="stable")[:1]]
    if not len(best):
        return best, []
    drink, rating = (
        features.drinks[best[0]],
        figure(prediction.mean[best[0]], prediction.drinker.scale),
    )
    cause = f"Every pick is stronger than you usually drink ({low:g} to {high:g}%)."
    return best, [Message(f"{cause} The best that is not is {title_of(drink)}, at {rating}.")]
