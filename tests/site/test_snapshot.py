import os

import pytest

import nextpour
from nextpour.site.snapshot import read_snapshot, write_snapshot

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Windows has one worker")


@pytest.mark.parametrize("rated", [True, False])
def test_a_mapped_model_answers_as_its_original(ratings, model, rated):
    model = model if rated else nextpour.train(ratings.drop("rating", "text"))
    layout, file = write_snapshot(model)
    with file:
        mapped = read_snapshot(file.fileno(), layout)
    assert not mapped.had.beer.flags.owndata
    for ask in (
        lambda one: one.recommend("u0", at="2025-01-01"),
        lambda one: one.similar("1", by="together"),
        lambda one: one.similar(user="u0"),
    ):
        assert ask(mapped).equals(ask(model))
