"""What puts one drink before another: tonight's wishes, then the rating, a taste and a mood."""

import numpy as np

from nextpour.arrays import Flags, Floats, Ints, top_k
from nextpour.drinker.features import DrinkFeatures
from nextpour.drinker.preferences import Fit
from nextpour.picks.predict import Prediction

_MISREAD = 0.5  # a confidence
_UPSIDE = 0.5  # of the way up the interval; the whole way favours the scatter of poor drinks
_OPTIONAL, _MOST_OPTIONAL = 0.4, 1.5  # of a shortfall; the most is less than any unmet wish has
# In stars:
_TASTE = 1.0  # so that a lover of lager is not given the imperial stout that most people prefer
_FAMILIAR, _UNFAMILIAR, _HAD = 1.5, 0.75, 2.0
_CLEAR = 0.75  # for a drink that clearly fits a wish, over one that only just does
_SHORTFALL, _MERIT = 1000.0, 20.0  # more than any two ratings differ by


def leaning(stars: Floats, pull: Floats) -> Floats:
    """Towards stated tastes, whose pull soon gives way to ratings."""
    leant: Floats = stars + _TASTE * pull**3
    return leant


def appeal(prediction: Prediction, mood: str | None) -> Floats:
    """The predicted stars, leaning to stated tastes that no ratings speak to, and to the mood."""
    stars = leaning(prediction.stars, prediction.pull)
    if mood is not None:
        familiarity = prediction.drinker.habits.familiarity(prediction.features)
        if mood == "usual":
            stars += _FAMILIAR * familiarity
        else:
            stars += 0 if prediction.margins is None else _UPSIDE * prediction.margins[1]
            stars -= _UNFAMILIAR * familiarity + _HAD * prediction.had
    return stars


def shortfall(prediction: Prediction) -> Floats:
    """How far each drink is from tonight's wishes; 0 if it fits."""
    return prediction.fit.shortfall if prediction.fit else np.zeros(len(prediction.stars))


def forgone(prediction: Prediction) -> Floats:
    """The shortfall, with a little more for optional likes, to be traded against stars."""
    astray = prediction.fit.astray if prediction.fit else 0
    steps: Floats = shortfall(prediction) + np.minimum(_OPTIONAL * astray, _MOST_OPTIONAL)
    return steps


def wished(fit: Fit | None) -> Floats | float:
    """To add to an appeal, so that no rating outweighs a better fit to the wishes."""
    if fit is None:
        return 0
    lead: Floats = (
        _CLEAR * fit.clarity + _MERIT * (fit.merit - fit.astray) - _SHORTFALL * fit.shortfall
    )
    return lead


def within_reach(lead: Floats, count: int) -> Flags:
    """The drinks that could be among the first `count`, given how far each is `wished`."""
    return lead > float(lead[highest(lead, count)].min(initial=np.inf)) - _MERIT


def highest(scores: Floats, count: int) -> Ints:
    """Their places, the highest first. Of equals, the first comes first."""
    places: Ints = top_k(scores[None], count)[0][0]
    return places


def priority(prediction: Prediction, mood: str | None) -> Floats:
    return appeal(prediction, mood) + wished(prediction.fit)


def misread(features: DrinkFeatures, rows: Ints) -> Flags:
    """The lines that are probably no drink."""
    return np.array([features.drinks[row].confidence < _MISREAD for row in rows.tolist()], bool)


def in_order(features: DrinkFeatures, rows: Ints, score: Floats, top: int | None) -> Ints:
    """Best first. A misread line takes a top place only if nothing else is left."""
    order = rows[np.argsort(-score[rows], kind="stable")]
    if top is None or features.from_catalogue:
        return order
    return order[np.argsort(misread(features, order), kind="stable")]
