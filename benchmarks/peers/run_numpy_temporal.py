"""Xydes's model at the paper's settings, in vectorised NumPy under SciPy's L-BFGS."""

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.sparse import csr_array

from benchmarks.peers.handoff import serve

FACTORS, BINS, BETA, PENALTY = 20, 60, 0.1, 10
DAY = pl.col("time").dt.epoch("s") / 86_400
# Each term has a parameter for every value of its columns that training holds.
TERMS = [("user",), ("beer",), ("user", "month"), ("beer", "month"), ("beer", "bin")]


def fit(train, iterations=303):
    first, last = train.select(a=DAY.min(), b=DAY.max()).row(0)
    mean_days = train.group_by("user").agg(mean_day=DAY.mean())
    has_hours = train["time"].dt.hour().n_unique() > 1
    terms = TERMS + [("user", "hour")] * has_hours

    def calendar(rows):
        gap = DAY - pl.col("mean_day")
        return rows.join(mean_days, on="user", how="left", maintain_order="left").with_columns(
            month=pl.col("time").dt.month(),
            hour=pl.col("time").dt.hour(),
            bin=((DAY - first) / (last - first) * BINS).floor().clip(0, BINS - 1),
            deviation=(gap.sign() * gap.abs() ** BETA).fill_null(0),
        )

    seen = calendar(train).sort("user", "beer")
    cells = [seen[term].unique().sort(term).with_row_index("cell") for term in terms]
    sizes = [len(known) + 1 for known in cells]  # the last is for the unseen, and stays 0
    users, beers = sizes[:2]

    def design(rows):
        columns = [
            rows.join(known, on=term, how="left", maintain_order="left")["cell"]
            .fill_null(len(known))
            .to_numpy()
            for term, known in zip(terms, cells, strict=True)
        ]
        index = np.column_stack([*columns, columns[0]]) + np.cumsum([0, *sizes])
        value = np.ones(index.shape)
        value[:, -1] = rows["deviation"]
        pointer = np.arange(0, index.size + 1, index.shape[1])
        shape = len(rows), sum(sizes) + users
        return csr_array((value.ravel(), index.ravel(), pointer), shape), *columns[:2]

    matrix, user, beer = design(seen)
    rating, level, linear = seen["rating"].to_numpy(), seen["rating"].mean(), matrix.shape[1]
    by_user = np.searchsorted(user, np.arange(users + 1))

    def factors(x):
        return np.split(x[linear:].reshape(-1, FACTORS), [users])

    def predicted(x, matrix, user, beer):
        p, q = factors(x)
        return level + matrix @ x[:linear] + np.einsum("ij,ij->i", p.take(user, 0), q.take(beer, 0))

    def objective(x):
        (p, q), error = factors(x), predicted(x, matrix, user, beer) - rating
        errors = csr_array((error, beer, by_user), (users, beers))
        parts = [matrix.T @ error, (errors @ q).ravel(), (errors.T @ p).ravel()]
        return error @ error + PENALTY * x @ x, 2 * (np.concatenate(parts) + PENALTY * x)

    start = np.random.default_rng(0).normal(0, 0.05, linear + (users + beers) * FACTORS)
    start[:linear] = 0
    found = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": iterations})
    return lambda pairs: predicted(found.x, *design(calendar(pairs)))


if __name__ == "__main__":
    serve(fit)
