"""An option means the same in the command, in Python and over HTTP."""

import inspect
import json
from functools import partial

import polars as pl
import pytest

import nextpour
from nextpour.web import schemas

AT = "2025-06-30 19:00"
HISTORY = [
    {"name": "Night Shift", "brewery": "Harbour Brewing", "style": "Stout", "mine": 4},
    {"name": "Old Salt", "brewery": "Quay Brewing", "style": "Gose", "mine": 2},
]


@pytest.fixture
def roads(api, cli, model, model_file, menu, tmp_path):
    """Ask for a pick or a recommendation in each way. Each gives its rows, or its refusal."""
    (tmp_path / "menu.txt").write_text(menu)
    site = api.app.state.service.site

    def by_command(verb, options):
        given = [tmp_path / "menu.txt", "--model"] if verb == "pick" else []
        words = [verb, *given, model_file, "--json"]
        for name, value in options.items():
            if name == "history":
                pl.DataFrame(value).write_csv(value := tmp_path / "history.csv")
            if name == "column":
                value = "=".join(*value.items())
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [value])]
        done = cli(*words)
        return done.stderr if done.returncode else json.loads(done.stdout)["picks"]

    def in_python(call):
        try:
            return call().to_dicts()
        except nextpour.InputError as error:
            return str(error)

    def ask(verb, options):
        options = {"at": AT, **options}
        asked = options | ({"menu": menu} if verb == "pick" else {})
        method = model.recommend if verb == "recommend" else partial(nextpour.pick, model=model)
        answer = api.post(f"/api/{verb}", json=asked).json()
        return {
            "command": by_command(verb, options),
            "python": in_python(lambda: method(**asked)),
            "site": in_python(lambda: getattr(site, verb)(**asked).frame()),
            "http": answer.get("picks", answer.get("detail")),
        }

    return ask


@pytest.mark.parametrize("verb", ["pick", "recommend"])
@pytest.mark.parametrize(
    "options",
    [
        {"user": "u0", "top": 4, "varied": True},
        {"user": "u1", "likes": "pilsner", "dislikes": "stout", "beer_only": True},
        {"likes": "sour", "style": "stout, gose", "max_abv": 6},
        {"history": HISTORY, "column": {"rating": "mine"}, "scale": 10, "new_only": True},
        {"history": HISTORY, "column": {"rating": "mine"}, "user": "u1"},
        {"user": "u0", "at": "03/04/2025", "dates": "month-first"},
    ],
)
def test_the_same_options_give_the_same_answer(roads, verb, options):
    answers = roads(verb, options)
    expected = answers.pop("python")
    assert expected
    for rows in answers.values():
        assert [(r["name"], r["reasons"]) for r in rows] == [
            (r["name"], r["reasons"]) for r in expected
        ]
        assert [r["predicted"] for r in rows] == pytest.approx([r["predicted"] for r in expected])


@pytest.mark.parametrize("verb", ["pick", "recommend"])
def test_each_names_an_option_in_its_own_terms(roads, verb):
    said = roads(verb, {"user": "u0", "at": "03/04/2025"})
    terms = {"command": "--dates", "python": "dates='", "site": "dates='", "http": "field `dates`"}
    for road, text in said.items():
        assert {term for term in terms.values() if term in text} == {terms[road]}


@pytest.mark.parametrize(
    ("function", "fields", "no_field"),
    [
        (nextpour.pick, schemas.PickRequest, {"model", "encoding"}),
        (nextpour.share, schemas.ShareRequest, {"model", "encoding"}),
        (nextpour.plan, schemas.PlanRequest, {"model", "encoding"}),
        (nextpour.Model.recommend, schemas.RecommendRequest, {"self", "encoding"}),
    ],
)
def test_every_keyword_is_a_field(function, fields, no_field):
    assert set(inspect.signature(function).parameters) - no_field == set(fields.model_fields)
