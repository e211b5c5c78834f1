import numpy as np

import nextpour


def test_fitting_the_two_models_side_by_side_changes_neither():
    ratings = nextpour.synthesize(3000)
    beside, after = (nextpour.train(ratings, sweeps=4, choice=on) for on in (True, False))
    assert beside.learned.choice is not None
    assert after.learned.choice is None
    for ours, theirs in (beside.choice, after.choice), (beside.scorer, after.scorer):
        np.testing.assert_equal(ours.arrays(), theirs.arrays())
