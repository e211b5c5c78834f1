"""myFM's Gibbs sampler, on ids alone or with all features in relation blocks. It uses one core."""

import myfm
import numpy as np
import polars as pl
from scipy import sparse

from benchmarks.peers.handoff import serve


def _numbering(values):
    """A function from values to their codes. Those not among `values` share the last code."""
    known = values.drop_nulls().unique().sort()

    def codes(asked):
        return asked.replace_strict(known, range(len(known)), default=len(known)).to_numpy()

    return codes, len(known) + 1


def _one_hot(codes, width):
    return sparse.identity(width, format="csr")[codes]


def _rows_of_unit_length(matrix):
    counts = np.maximum(np.asarray(matrix.sum(axis=1)).ravel(), 1)
    return sparse.diags(counts**-0.5) @ matrix


def _beer_attributes(train, beer, beers):
    """Style, brewery and log ABV, with a row for each beer."""
    found = train.with_columns(code=beer).unique("code")
    rows = pl.DataFrame({"code": range(beers)}).join(found, "code", "left", maintain_order="left")
    numberings = {name: _numbering(rows[name]) for name in ("style", "brewery")}
    parts = [_one_hot(codes(rows[name]), width) for name, (codes, width) in numberings.items()]
    strength = rows["abv"].clip(1).log()
    strength = ((strength - strength.mean()) / strength.std()).fill_null(0)
    return [*parts, sparse.csr_matrix(strength.to_numpy()[:, None])]


def fit(train, rank, iterations, features):
    (user_codes, users), (beer_codes, beers) = _numbering(train["user"]), _numbering(train["beer"])
    user, beer = user_codes(train["user"]), beer_codes(train["beer"])
    user_parts, beer_parts = [_one_hot(slice(None), users)], [_one_hot(slice(None), beers)]
    if features:
        rated = sparse.csr_matrix((np.ones(len(user)), (user, beer)), (users, beers))
        user_parts.append(_rows_of_unit_length(rated))
        beer_parts += [_rows_of_unit_length(rated.T), *_beer_attributes(train, beer, beers)]
    blocks = [sparse.hstack(parts, format="csr") for parts in (user_parts, beer_parts)]

    def inputs(user, beer):
        if features:
            pairs = zip((user, beer), blocks, strict=True)
            return {"X": None, "X_rel": [myfm.RelationBlock(*pair) for pair in pairs]}
        return {"X": sparse.hstack([blocks[0][user], blocks[1][beer]], format="csr")}

    model = myfm.MyFMRegressor(rank=rank, random_seed=0).fit(
        **inputs(user, beer),
        y=train["rating"].to_numpy(),
        n_iter=iterations,
        group_shapes=[part.shape[1] for part in (*user_parts, *beer_parts)],
    )
    return lambda pairs: model.predict(
        **inputs(user_codes(pairs["user"]), beer_codes(pairs["beer"]))
    )


if __name__ == "__main__":
    serve(fit)
