"""cmfrec's alternating least squares, on all cores."""

import numpy as np
from cmfrec import CMF

from benchmarks.peers.handoff import serve

_NAMES = {"user": "UserId", "beer": "ItemId", "rating": "Rating"}


def fit(train, factors, penalty, bias_penalty):
    penalties = np.array([bias_penalty] * 2 + [penalty] * 4, dtype=float)
    model = CMF(k=factors, lambda_=penalties).fit(train.select(*_NAMES).rename(_NAMES).to_pandas())
    return lambda pairs: model.predict(pairs["user"].to_numpy(), pairs["beer"].to_numpy())


if __name__ == "__main__":
    serve(fit)
