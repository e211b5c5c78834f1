"""Which kinds of user choose each beer, whatever they then think of it."""

import numpy as np
from numpy.random import Generator

from nextpour.arrays import Floats
from nextpour.models.bayes.messages import add_up
from nextpour.models.bayes.shard import Crew, Shard

_ROUNDS = 4  # of subspace iteration


def find_audience(crew: Crew, count: Floats, size: int, random: Generator) -> Floats:
    """Leading singular vectors of who rated what, with zero mean and unit spread over ratings."""
    size = min(size, int(np.count_nonzero(count)) // 4)
    basis = random.standard_normal((len(count), size), np.float32)
    if not size:
        return basis
    share = (count / count.sum()).astype(np.float32)
    damping = ((count + 5) ** -0.8).astype(np.float32)[:, None]
    for _ in range(_ROUNDS):
        basis = add_up(crew.each(Shard.echo, basis)) * damping
        basis -= share @ basis
        spread, axes = np.linalg.eigh((basis.T * share) @ basis)
        whitening = axes / np.sqrt(np.maximum(spread, 1e-5 * spread[-1]) + 1e-6)
        basis = basis @ np.ascontiguousarray(whitening[:, ::-1])
    return basis * (count > 0)[:, None]
