"""Several shards on threads: the sampler as a cluster runs it, without Ray."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from queue import SimpleQueue

import numpy as np
import pytest

import nextpour
from nextpour.compute import balanced_spans, serial_blas
from nextpour.models.bayes import Bayes, plan
from nextpour.models.bayes.collectives import BeerRanges, Communicator
from nextpour.models.bayes.sampler import Sampler, sample
from nextpour.models.bayes.terms import NO_KEY, SLOT_BITS, BayesOptions
from nextpour.models.bayes.users import rows_of


def together(size, work):
    """`work(comm)` on each of `size` shards."""
    boxes = [[SimpleQueue() for _ in range(size)] for _ in range(size)]

    def run(rank):
        def all_to_all(items):
            for box, item in zip(boxes, items, strict=True):
                box[rank].put(pickle.dumps(item))
            return [pickle.loads(box.get(timeout=60)) for box in boxes[rank]]

        try:
            return work(Communicator(rank, size, all_to_all))
        finally:
            for box in boxes:  # so that a failure does not leave the others waiting
                box[rank].put(b"")

    with serial_blas, ThreadPoolExecutor(size) as pool:
        return list(pool.map(run, range(size)))


def sample_in_shards(data, options, size):
    def run(comm):
        first, last = balanced_spans(data.start, size)[comm.rank]
        start = data.start[first : last + 1]
        rows = slice(start[0], start[-1])
        columns = {name: getattr(data, name)[rows] for name in ("beer", "rating", "time")}
        sampler = Sampler(replace(data, start=start - start[0], **columns), options, 0, comm)
        while sampler.done < sampler.sweeps:
            sampler.sweep()
        return sampler.finish()

    wholes, parts = zip(*together(size, run), strict=True)
    for name, values in wholes[0].items():  # what every shard draws for itself stays in step
        assert all(np.array_equal(values, other[name], equal_nan=True) for other in wholes), name
    return wholes[0] | {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def dataset(ratings):
    return nextpour.train(ratings, "mean", choice=False).data


@pytest.mark.parametrize("shape", [(3,), (5001, 2)])
def test_every_shard_gets_the_sum(shape):
    values = np.random.default_rng(0).normal(size=(3, *shape))
    for total in together(3, lambda comm: comm.all_reduce(values[comm.rank])):
        assert np.array_equal(total, values[0] + values[1] + values[2])


def test_sums_go_to_a_beers_owner_and_draws_to_the_shards_that_rated_it():
    rated = np.random.default_rng(0).integers(0, 2, (3, 50))
    sums = rated[:, None] * np.arange(1.0, 21)[:, None]

    def run(comm):
        ranges = BeerRanges(comm, rated.sum(axis=0))
        route = ranges.beer_route(rated[comm.rank])
        return route.reduce(sums[comm.rank]), route.gather(np.arange(1, 51)[ranges.own])

    totals, draws = zip(*together(3, run), strict=True)
    assert np.array_equal(np.hstack(totals), sums.sum(axis=0))
    assert all(10 < total.shape[1] < 25 for total in totals)
    assert np.array_equal(draws, rated * np.arange(1, 51))


def test_a_cell_has_one_owner_however_many_shards_use_it():
    cell = [(beer << SLOT_BITS) + quarter for beer in (0, 3) for quarter in (7, 8)]
    used = [np.array([NO_KEY, cell[0], cell[3]]), np.array([NO_KEY, *cell[1:]])]

    def run(comm):
        keys, route = BeerRanges(comm, np.ones(4)).cell_route(used[comm.rank])
        assert np.array_equal(route.gather(keys), used[comm.rank])
        return keys.tolist(), route.reduce(np.ones((1, route.used_count)))[0].tolist()

    assert together(2, run) == [([NO_KEY, *cell[:2]], [2, 1, 1]), (cell[2:], [1, 2])]


@pytest.mark.parametrize("most_cells", [plan.MOST_CELLS, 3000])
def test_shards_fit_the_model_that_one_machine_fits(monkeypatch, most_cells):
    monkeypatch.setattr(plan, "MOST_CELLS", most_cells)
    data, options = dataset(nextpour.synthesize(12_000)), BayesOptions(sweeps=24)
    found = [sample_in_shards(data, options, 3), sample(data, options, 0), sample(data, options, 1)]
    assert found[0].keys() == found[1].keys()
    for name in found[0].keys() - {name for name in found[0] if name.startswith("user_")}:
        assert found[0][name].shape == found[1][name].shape, name
        if name.endswith(".keys") or name in ("debut", "shares"):
            assert np.array_equal(found[0][name], found[1][name]), name
    rows = rows_of(data, (0, data.user_count))
    shared, alone, reseeded = (
        Bayes.from_sampler(arrays, data, options).predict(rows).mean for arrays in found
    )
    assert np.std(shared - alone) < 1.25 * np.std(reseeded - alone)


def test_a_shard_may_own_no_beers():
    ratings = nextpour.synthesize(2000)
    data = dataset(
        ratings.filter(ratings["beer"].is_in(ratings["beer"].unique().sort()[:2].implode()))
    )
    arrays = sample_in_shards(data, BayesOptions(sweeps=6), 4)
    assert len(arrays["beers"]) == 2
    assert np.isfinite(arrays["beers"]).all()
