"""One row of a forecast, taken apart into what reasons speak of."""

from nextpour.drinker.learning import Drinker
from nextpour.drinker.palate import Forecast
from nextpour.drinker.shelf import Shelf
from nextpour.drinker.terms import NO_STYLE, TOUCH_COLUMNS, styles


class Explained:
    """Effects are in stars, and shrink by the share that a beer's own ratings take."""

    def __init__(
        self, drinker: Drinker, shelf: Shelf, forecast: Forecast, row: int, tasting: int
    ) -> None:
        self.drinker, self.palate, self.outlook = drinker, drinker.palate, drinker.palate.outlook
        self.shelf, self.forecast, self.row = shelf, forecast, row
        self.tasting = tasting  # its row in the history, or UNKNOWN
        self.drink, self.day = shelf.drinks[row], float(forecast.days[row])
        self.number = int(shelf.style[row])
        self.style = None if self.number == NO_STYLE else styles()[self.number]
        self.dense = shelf.design.dense[row]
        self.touches: list[int] = self.dense[TOUCH_COLUMNS].nonzero()[0].tolist()
        self.places = self.palate.ratings.find(shelf.design.keys[row])
        self.scored = bool(forecast.scored[row])

        self.share = 1 - float(forecast.memory[row])
        self.parts = forecast.parts[row] * self.share
        self.keyed: list[float] = self.parts[len(self.outlook.dense_terms) :].tolist()
        self.topic = {topic: float(self.parts @ of) for topic, of in self.outlook.topics.items()}
        self.general = float(forecast.general[row]) * self.share
        # What a star of expected crowd score is worth. A stated score takes its place.
        self.slope = 0 if self.scored else self.palate.general_slope * self.share
        self.particular = self.slope * float(forecast.view.particular[row])
