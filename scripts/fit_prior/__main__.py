"""Fit the built-in prior, or with --check measure it, leaving one drinker out at a time."""

import argparse
import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from benchmarks.harness import print_table, real_data
from nextpour.drinker.posterior import Learner
from nextpour.drinker.prior import PRIOR_FILE, PopulationPrior, Prior, built_in
from nextpour.drinker.ratings import RatedBeers, rated_beers
from nextpour.drinker.terms import styles
from nextpour.reading.history import read_history
from nextpour.reading.tables import NO_HINTS
from scripts.fit_prior.levels import with_levels
from scripts.fit_prior.replay import Cut, calibrated, cuts_of, replay, scores
from scripts.fit_prior.reviews import Reviews, study_reviews
from scripts.fit_prior.spreads import fit_spreads

# A few keen drinkers show less of these than people at large have.
LEAST_SPREADS = {"level": 0.25, "style": 0.04, "family drift": 0.05}
# The likelihood fills gaps among ratings. Ratings still to come call for more shrinkage.
FORECAST_NOISE = 1.25
_FIRST_GUESS = 0.1
_STEPS, _FURTHER_STEPS = 7, 2


@dataclass(frozen=True)
class Person:
    beers: RatedBeers
    cuts: list[Cut]


def read_people(folder: Path) -> list[Person]:
    histories = (read_history(path, NO_HINTS) for path in sorted(folder.glob("*.csv")))
    return [Person(rated_beers(history), list(cuts_of(history))) for history in histories]


def fit(people: list[Person], reviews: Reviews, start: Prior | None = None) -> Prior:
    """`start` only saves steps: its spreads are where the search begins."""
    keys = [style.key for style in styles()]
    affinities, seasons = (
        dict(zip(keys, table.tolist(), strict=True))
        for table in (reviews.affinities, reviews.seasons)
    )
    blank = Prior({}, affinities, seasons, [], {}, {}, [])
    histories = [person.beers.features for person in people]
    # Each history's spreads are measured around levels that it had no part in.
    apart = [
        with_levels(blank, [s for s in histories if s is not own], reviews) for own in histories
    ]

    def learners(crowd: Mapping[str, float]) -> list[Learner]:
        priors = (replace(prior, crowd=crowd) for prior in apart)
        return [
            Learner(PopulationPrior(prior, person.beers))
            for person, prior in zip(people, priors, strict=True)
        ]

    first = learners({})
    terms, steps = first[0].population.terms, _FURTHER_STEPS if start else _STEPS
    guess = dict.fromkeys([*terms, "noise"], _FIRST_GUESS)
    problems = [learner.crowd_problem() for learner in first if learner.scored.any()]
    crowd = fit_spreads(problems, terms, start.crowd if start else guess, steps) | {"score": 0}
    problems = [learner.rating_problem() for learner in learners(crowd)]
    taste = fit_spreads(problems, terms, start.taste if start else guess | {"noise": 0.35}, steps)
    taste |= {term: max(taste[term], least) for term, least in LEAST_SPREADS.items()}
    for spreads in (crowd, taste):
        spreads["noise"] *= FORECAST_NOISE
    prior = replace(with_levels(blank, histories, reviews), crowd=crowd, taste=taste)
    return calibrated(prior, (cut for person in people for cut in person.cuts))


def write(prior: Prior) -> None:
    rounded = json.loads(json.dumps(asdict(prior)), parse_float=lambda text: round(float(text), 3))
    text = json.dumps(rounded, indent=1)
    lists_on_one_line = re.sub(r"\[[^]]*]", lambda found: " ".join(found[0].split()), text)
    PRIOR_FILE.write_text(lists_on_one_line + "\n")


def check(people: list[Person], reviews: Reviews) -> None:
    shipped, apart = [], []
    for person in people:
        others = [other for other in people if other is not person]
        shipped += replay(person.cuts, built_in())
        apart += replay(person.cuts, fit(others, reviews, built_in()))
    for title, outcomes in (("Shipped prior", shipped), ("One drinker left out", apart)):
        rows = scores(outcomes).items()
        print_table(
            [title, "RMSE", "Lift", "Coverage"],
            ((case, f"{s.rmse:.3f}", f"{s.lift:.3f}", f"{s.coverage:.0%}") for case, s in rows),
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.fit_prior", description=__doc__)
    parser.add_argument("--check", action="store_true", help="measure, and write nothing")
    checking = parser.parse_args().check
    people, reviews = read_people(real_data() / "drinkers"), study_reviews(real_data() / "reviews")
    if checking:
        check(people, reviews)
    else:
        write(fit(people, reviews))


if __name__ == "__main__":
    main()
