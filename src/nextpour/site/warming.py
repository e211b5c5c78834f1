"""Answering once in each way, so that no caller waits for an index or a kernel."""

from contextlib import suppress

from nextpour.drinker.learning import learn
from nextpour.errors import InputError
from nextpour.picks.ranking import rank, recommend
from nextpour.picks.similar import similar_beers, similar_users
from nextpour.reading.tables import NO_HINTS, Upload
from nextpour.site.served import ServedModel


def warm_up(served: ServedModel) -> None:
    catalogue, line = served.catalogue(), b"Harbour Brewing Night Shift, Stout, 6%"
    menu = served.menu(Upload("The menu", line), None, catalogue, NO_HINTS)
    drinkers = [served.drinker(None, None, NO_HINTS, public=True)[0]]
    if model := catalogue.model():
        drinkers.append(learn(model=model, user=model.users[0]))
        had = model.catalogue.beers.head(3).to_dicts()
        rows = [beer | {"rating": model.scale.high, "time": "2020-01-01"} for beer in had]
        with suppress(InputError):  # as for beers whose ids read as blanks
            drinkers.append(served.drinker(rows, None, NO_HINTS, public=False)[0])
        served.ratings.count(model.catalogue.beers["beer"][0])
        catalogue.search("night shift", 1, public=False)
        drinkers.append(drinkers[0].preferring("stout, coffee", tonight=True))
        similar_beers(model, 0, 1)
        similar_beers(model, 0, 1, by="together")
        similar_users(model, model.users[0], 1)
    for drinker in drinkers:
        rank(drinker, menu)
        recommend(drinker, catalogue.stock(drinker.model, None, ()))
