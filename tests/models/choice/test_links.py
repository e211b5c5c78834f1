"""The kernels, beside the same sums in NumPy."""

import numpy as np
import pytest

from nextpour.models.choice import links, scoring
from nextpour.models.choice.scoring import Had, Market
from nextpour.models.data import Interactions, Traits

BEERS = 150
HAD = np.random.default_rng(0).random((400, BEERS)) < 1 / np.arange(2, BEERS + 2) ** 0.6
ROWS = Interactions(
    np.append(0, HAD.sum(axis=1).cumsum()), HAD.nonzero()[1].astype(np.int32), None, None
)


def as_matrix(graph):
    whole, head = np.zeros((BEERS, BEERS)), len(graph.dense)
    whole[:head, :head] = graph.dense * graph.unit[:, None]
    whole[np.arange(BEERS).repeat(np.diff(graph.start)), graph.beer] += graph.weight
    return whole


def test_the_head_is_the_closed_form_of_ease():
    found = links.Links.fit(ROWS, BEERS, 0)
    table, sizes = HAD[:, found.order].astype(float), HAD.sum(axis=1)
    weight = sizes**-0.6 * sizes.sum() / (sizes**0.4).sum()
    gram = table.T * weight @ table
    inverse = np.linalg.inv(gram + np.diag(2.5 * gram.diagonal() + 0.5 * len(ROWS) ** 0.5))
    expected = np.eye(BEERS) - inverse / inverse.diagonal()
    assert as_matrix(found.graph) == pytest.approx(expected, abs=expected.max() / 200)
    assert not found.shared.dense[table.T @ table < 5].any()


@pytest.mark.parametrize("head", [20, BEERS])
def test_a_shortlist_has_each_users_links_and_cites_the_strongest(head):
    fitted, nothing = links.Links.fit(ROWS, BEERS, 0, head), np.full(BEERS, -1, np.int32)
    market = Market(fitted, ROWS, Traits(nothing, nothing, np.zeros(BEERS, np.float32)))
    offer = market.offer(np.ones(BEERS, bool), 0)._replace(unlinked=np.zeros(BEERS, np.float32))
    found = market.shortlist(Had(ROWS), ROWS, offer, 7, False)
    table = HAD[:, fitted.order]
    link = (table @ as_matrix(fitted.graph)).clip(0) * ~table
    link /= link.max(axis=1, keepdims=True)
    rough = (link + 0.15 * offer.share) * ~table
    taken = np.take_along_axis(rough, found.signals.beer, 1)
    assert np.sort(taken) == pytest.approx(np.sort(rough)[:, -7:], abs=1e-4)
    assert found.signals.link == pytest.approx(
        np.take_along_axis(link, found.signals.beer, 1), abs=1e-4
    )
    shared, cited = as_matrix(fitted.shared), fitted.rank[found.cited(True, 1)[..., 0]]
    for user in range(20):
        strongest = shared[table[user]][:, found.signals.beer[user]].max(axis=0)
        own = shared[cited[user], found.signals.beer[user]]
        assert own[strongest > 0] == pytest.approx(strongest[strongest > 0])


@pytest.mark.parametrize("size", [7, 600])
def test_numpy_and_the_kernels_give_the_same_shortlist(size, monkeypatch):
    fitted, groups = links.Links.fit(ROWS, BEERS, 0, 20), np.arange(BEERS, dtype=np.int32) % 5
    market = Market(fitted, ROWS, Traits(groups, groups // 2, np.zeros(BEERS, np.float32)))
    offer, found = market.offer(np.arange(BEERS) != 3, 0), []
    had = Had(ROWS, again=np.linspace(0, 1, len(ROWS)))
    for few in (0, len(ROWS)):
        monkeypatch.setattr(scoring, "_FEW", few)
        one = market.shortlist(had, ROWS.where(np.arange(len(ROWS)) % 2 == 0), offer, size, False)
        one = one.take(one.signals.beer.argsort(axis=1))  # rounding may swap two near equals
        found.append([*one.signals, one.cited(True, 2)])
    for compiled, plain in zip(*found, strict=True):
        assert compiled == pytest.approx(plain, abs=1e-5)
