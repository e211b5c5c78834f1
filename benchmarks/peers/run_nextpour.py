"""nextpour itself, from frames of ids to predictions, timed and weighed as the peers are."""

import json
import sys

import nextpour
from benchmarks.peers.handoff import serve


def fit(train, **settings):
    model = nextpour.train(train, **settings)
    return lambda pairs: model.predict(pairs)["predicted"]


if __name__ == "__main__":
    # Loading the kernels is our share of the imports, which are timed for no library.
    sample = nextpour.synthesize(200)
    fit(sample, **json.loads(sys.argv[2]))(sample)
    serve(fit)
