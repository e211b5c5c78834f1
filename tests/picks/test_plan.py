import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import nextpour
from nextpour.picks.knapsack import FAMILY_PENALTY, STYLE_PENALTY, Knapsack

AT = "2025-06-01"


def brute_force(problem, count):
    def total(chosen):
        penalties = (
            FAMILY_PENALTY * (problem.family[a] == problem.family[b])
            + STYLE_PENALTY * (problem.style[a] == problem.style[b])
            for a, b in combinations(chosen, 2)
        )
        return problem.value[list(chosen)].sum() - sum(penalties)

    every = combinations(range(len(problem.value)), count)
    within = (c for c in every if (problem.costs[:, c].sum(axis=1) <= problem.limits + 1e-9).all())
    return max(map(total, within), default=None)


@pytest.mark.parametrize("seed", range(6))
def test_the_choice_is_that_of_brute_force(seed):
    chance, solved = np.random.default_rng(seed), 0
    for _ in range(40):
        size, count, limits = chance.integers(5, 13), chance.integers(1, 6), chance.integers(3)
        style, costs = chance.integers(6, size=size), chance.integers(12, size=(limits, size)) / 2
        value = (3 + costs.sum(axis=0) / 8 + chance.normal(0, 0.3, size)).round(seed % 3 + 1)
        most = (count * chance.uniform(1, 3.5, limits)).round()
        problem = Knapsack(value, costs, most, style // 2, style)
        (chosen, proven), best = problem.solve(count), brute_force(problem, count)
        assert proven
        assert (chosen is None) == (best is None)
        if chosen is not None:
            solved += 1
            assert len(set(chosen)) == count
            assert (costs[:, chosen].sum(axis=1) <= most + 1e-9).all()
            assert problem.total(chosen) == pytest.approx(best)
    assert solved > 15


def test_a_long_menu_gets_the_total_that_scipy_finds():
    from scipy.optimize import LinearConstraint, milp

    chance, apart = np.random.default_rng(0), np.arange(150)
    costs = chance.uniform(2, 9, (2, 150)).round(1)
    problem = Knapsack(
        costs.sum(axis=0) / 9 + chance.normal(3, 0.2, 150), costs, np.array([50, 45]), apart, apart
    )
    limits = LinearConstraint(np.vstack([costs, np.ones(150)]), [0, 0, 10], [50, 45, 10])
    best = milp(
        -problem.value, constraints=limits, integrality=1, bounds=(0, 1), options={"mip_rel_gap": 0}
    )
    assert problem.total(problem.solve(10).items) == pytest.approx(-best.fun)


def test_a_plan_is_the_best_of_a_menu_within_both_limits(bar):
    unlike = replace(bar, records=[bar.records[row] for row in (1, 2, 4, 6, 7)])
    rows = nextpour.pick(unlike, at=AT, top=None).select("predicted", "price", "abv").to_numpy()
    totals = [rows[list(three)].sum(axis=0) for three in combinations(range(5), 3)]
    best = max(rating for rating, price, abv in totals if price <= 36 and abv * 0.2 <= 4.9)
    table = nextpour.plan(unlike, at=AT, drinks=3, budget=36, max_units=4.9, pour=200)
    assert table["predicted"].sum() == pytest.approx(best)
    assert best < max(total[0] for total in totals)


def test_a_plan_is_varied_and_runs_from_light_to_heavy_with_its_totals(bar):
    table = nextpour.plan(bar, drinks=4, budget=45, pour=100, unit="us")
    assert table["style"].n_unique() == 4
    assert table["abv"].is_sorted()
    assert table["total_cost"].to_list() == table["price"].cum_sum().to_list()
    assert table["total_units"][-1] == pytest.approx(table["abv"].sum() / 17.7, abs=0.01)
    assert set(table["section"]) == {"Tent"}


def test_a_stand_in_keeps_the_limits_and_the_diet(bar):
    table = nextpour.plan(bar, drinks=2, budget=20, diet="lactose-free")
    for row in table.to_dicts():
        spare = bar.records[row["stand_in_position"] - 1]
        assert spare.name == row["stand_in"]
        assert spare.name not in [*table["name"], "Dairy Lane", "Mango Tango"]
        assert table["price"].sum() - row["price"] + spare.price <= 20


def test_a_stand_in_is_nothing_that_is_disliked(bar):
    table = nextpour.plan(bar, drinks=3, dislikes="stout, IPA")
    assert set(table["stand_in"]) == {"Mango Tango", "Old Anvil", "First Light", "Windfall"} - {
        *table["name"]
    }


def test_a_drink_with_no_stand_in_says_so(cli, examples):
    done = cli("plan", examples / "taplist.txt", "--drinks", 1, "--budget", 5, "--pour", 100)
    assert "nothing else fits the plan" in done.stdout
    assert "counts in full" in done.stderr


def test_a_stated_pour_counts_and_another_scales_its_price(bar):
    pints = replace(bar, records=[bar.records[7]._replace(size_ml=500)])
    assert nextpour.plan(pints, drinks=1).select("units", "cost").row(0) == (2.5, 5)
    assert nextpour.plan(pints, drinks=1, pour=100).select("units", "cost").row(0) == (0.5, 1)


def test_a_drink_listed_twice_is_planned_once(bar):
    twice = replace(bar, records=[bar.records[4], bar.records[4]._replace(price=7), bar.records[7]])
    assert nextpour.plan(twice, drinks=2)["price"].to_list() == [5, 7]


@pytest.mark.parametrize(
    ("rows", "limits", "message"),
    [
        (slice(None), {"drinks": 2, "budget": 10}, "cannot cost less than $11"),
        (slice(None), {"drinks": 2, "max_units": 1}, "cannot hold less than 4.6 UK units"),
        (slice(None), {"drinks": 10}, "only 9 drinks"),
        (slice(-1, None), {"drinks": 1, "budget": 10}, "No prices are stated"),
        (slice(2), {"drinks": 1, "budget": 8, "max_units": 2.5}, "both limits"),
        (slice(2), {"drinks": 1, "diet": "vegan"}, "known to be vegan"),
    ],
)
def test_an_impossible_plan_gets_one_message(bar, caplog, rows, limits, message):
    assert nextpour.plan(replace(bar, records=bar.records[rows]), **limits).is_empty()
    assert [message in record.getMessage() for record in caplog.records] == [True]


@pytest.mark.parametrize(
    "limits", [{"drinks": 0}, {"drinks": 2.5}, {"budget": -1}, {"unit": "pints"}, {"pour": 0.3}]
)
def test_a_limit_that_means_nothing_is_refused(bar, limits):
    with pytest.raises(nextpour.InputError):
        nextpour.plan(bar, **limits)


def test_the_command_shows_a_running_total_and_stand_ins(cli, examples):
    words = ["plan", examples / "taplist.txt", "--drinks", 3, "--budget", 22]
    last = json.loads(cli(*words, "--json").stdout)["picks"][-1]
    done = cli(*words)
    assert f"So far ${last['total_cost']:g} and {last['total_units']:.1f} UK units" in done.stdout
    assert f"If it has run out: {last['stand_in']}" in done.stdout
    assert "473 ml is assumed" in done.stderr


@pytest.mark.parametrize(
    ("pour", "ml"),
    [("half", 236), ("Half a pint", 236), ("2/3", 315), ("15 cl", 150), ("200", 200)],
)
def test_a_pour_and_money_are_taken_as_people_type_them(cli, examples, pour, ml):
    limits = "--pour", pour, "--max-price", "$7", "--budget", "20,50 €"
    done = cli("plan", examples / "taplist.txt", "--drinks", 3, *limits, "--json")
    picks = json.loads(done.stdout)["picks"]
    assert [(pick["pour_ml"], pick["price"] <= 7) for pick in picks] == [(ml, True)] * 3


@pytest.mark.parametrize(
    "limit", [("--pour", "lots"), ("--max-price", "-7"), ("--budget", "5 or 6")]
)
def test_a_pour_or_a_sum_that_is_none_is_refused(cli, examples, limit):
    done = cli("plan", examples / "taplist.txt", *limit)
    assert f"'{limit[1]}' is no" in done.stderr
