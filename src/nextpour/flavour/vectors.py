"""Scaling rows, for both building and serving profiles."""

import numpy as np

from nextpour.arrays import Floats


def unit_rows(rows: Floats) -> Floats:
    """`rows` at length 1, as float32. A row of zeros stays so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return np.asarray(rows / np.maximum(lengths, np.float32(1e-12)), np.float32)
