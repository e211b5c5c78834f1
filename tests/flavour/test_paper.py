import json
from math import hypot, log

import networkx as nx
import numpy as np
import polars as pl
import pytest

import nextpour
from nextpour.errors import InputError, LimitError
from nextpour.flavour.families import find_families, read_reviews
from nextpour.flavour.paper import Words

WORKED = pl.DataFrame(
    {
        "beer": ["a", "a", "b", "c", "d"],
        "name": ["Coal", "Coal", "b", "c", "d"],
        "style": ["Dark", "Dark", "Dark", "Pale", "Pale"],
        "text": ["Beer coal", "coal, oak", "beer coal", "beer lime", "beer lime lime lime"],
    }
)


def test_weights_agree_with_a_case_worked_by_hand():
    words = Words.of(read_reviews(WORKED))
    coal, oak = (1 + log(2)) * log(4 / 2), log(4 / 1)
    first = dict(zip(words.counts.terms, words.weights.toarray()[0], strict=True))
    length = hypot(coal, oak)
    assert first == pytest.approx(
        {"beer": 0, "coal": coal / length, "oak": oak / length, "lime": 0}
    )
    network = words.network(0.35)
    assert network.links.tolist() == [[0, 1], [2, 3]]
    assert network.weights == pytest.approx([coal / length, 1])
    assert words.network(0.7).links.tolist() == [[2, 3]]


def test_the_tables_of_that_case():
    paper = find_families(read_reviews(WORKED), "threshold").paper
    assert paper.communities.row(0) == ("Styles, all", pytest.approx(0.5), 2, 2.0)
    assert paper.communities["communities"].to_list() == [2, 2, 2, 2]
    assert paper.style_words.rows() == [("Dark", "coal", 3 / 4), ("Pale", "lime", 4 / 5)]
    assert paper.sweep["links"].to_list() == [2] * 10


@pytest.mark.parametrize("method", ["leiden", "louvain", "cnm"])
@pytest.mark.parametrize("graph", ["neighbours", "threshold"])
def test_modularity_agrees_with_networkx(planted, cli, tmp_path, graph, method):
    planted.write_parquet(tmp_path / "in.parquet")
    options = ["--graph", graph, "--method", method, "--graphml", tmp_path / "g.graphml"]
    found = json.loads(cli("flavours", tmp_path / "in.parquet", "--json", *options).stdout)
    network = nx.read_graphml(tmp_path / "g.graphml")
    assert network.number_of_edges() == found["links"] > 0
    parts = nx.utils.groups(nx.get_node_attributes(network, "family")).values()
    assert found["modularity"] == pytest.approx(nx.community.modularity(network, parts))


def test_style_modularity_is_newmans_sum_over_the_style_matrix(planted):
    styles = np.random.default_rng(1).choice(14, 120, p=np.arange(14, 0, -1) / 105)
    by_beer = {f"b{beer:03}": f"s{style:02}" for beer, style in enumerate(styles)}
    rows = planted.with_columns(style=pl.col("beer").replace_strict(by_beer))
    found = find_families(read_reviews(rows), "threshold")
    top = np.argsort(-np.bincount(styles), kind="stable")[:10]
    for row, chosen in enumerate([np.unique(styles), top]):
        matrix = np.zeros((14, 14))
        np.add.at(matrix, tuple(styles[found.grouping.network.links].T), 1)
        matrix = (matrix + matrix.T)[np.ix_(chosen, chosen)]
        matrix /= matrix.sum()
        expected = matrix.trace() - (matrix.sum(axis=1) ** 2).sum()
        assert found.paper.communities["modularity"][row] == pytest.approx(expected)


def test_a_graph_too_large_is_refused():
    beers = np.arange(8000)
    rows = pl.DataFrame({"beer": beers, "text": np.where(beers % 2, "odd", "even")})
    with pytest.raises(LimitError, match=r"15,996,000 links.*Raise threshold"):
        nextpour.flavours(rows, "threshold")


def test_no_link_at_all():
    found = find_families(
        read_reviews(pl.DataFrame({"beer": ["a", "b"], "text": ["x", "y"]})), "threshold"
    )
    assert found.frame()["family"].to_list() == [None, None]
    assert found.as_json()["modularity"] is None
    assert "threshold of 0.35" in str(found.notes[-1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"graph": "star"}, "neighbours or threshold"),
        ({"method": "walk"}, "leiden, louvain or cnm"),
        ({"threshold": 0.2}, "graph='threshold'"),
        ({"graph": "threshold", "threshold": 0}, "above 0"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        nextpour.flavours(WORKED, **options)
