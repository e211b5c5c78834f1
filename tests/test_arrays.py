import numpy as np
import pytest

from nextpour.arrays import top_k


@pytest.mark.parametrize("shape", [(5, 3000), (5, 257), (3, 7), (0, 9), (2, 0)])
@pytest.mark.parametrize("k", [0, 1, 10, 400])
def test_top_k_is_the_head_of_a_stable_sort(shape, k):
    scores = np.random.default_rng(0).standard_normal(shape, np.float32).round(1)
    scores[:1, 3:] = -np.inf
    expected = np.argsort(-scores, kind="stable")[:, :k]
    columns, values = top_k(scores, k)
    assert np.array_equal(columns, expected)
    assert np.array_equal(values, np.take_along_axis(scores, expected, axis=1))
