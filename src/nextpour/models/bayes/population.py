"""What users are like in general: the prior of each one's vector, noise and effects."""

import numpy as np
from numpy.random import Generator

from nextpour.arrays import Floats
from nextpour.models.bayes.effects import Variance, stream
from nextpour.models.bayes.messages import QUALITY, Plan, Tally
from nextpour.models.bayes.users import PLAIN_HABITS

_USUAL_PRECISION = 2.0  # of a rating, where all ratings have unit variance
_RIDGES = 30, 1000  # precision of a slope on a plain feature, and on one of the many of choice
_PRIOR_USERS = 20  # how many users the guessed covariance is worth


class Population:
    def __init__(self, plan: Plan) -> None:
        self.random = stream(plan.seed, "population")
        features = PLAIN_HABITS + plan.audience.shape[1]
        self.guess = np.zeros((features, plan.size + 1))  # the last column is for the noise
        self.guess[0, QUALITY], self.guess[0, -1] = 1, np.log(_USUAL_PRECISION)
        self.slopes = self.guess.copy()
        self.ridge = np.repeat(_RIDGES, [PLAIN_HABITS, plan.audience.shape[1]])
        spreads = [0.1, 0.005, 0.01] + [1.0] * (plan.size - QUALITY - 1)
        self.guessed_covariance = np.diag(spreads) * _USUAL_PRECISION
        self.covariance: Floats = self.guessed_covariance
        self.variances = [Variance(2 * t.guess, stream(plan.seed, t.name)) for t in plan.user_terms]

    def draw(self, tally: Tally) -> None:
        for variance, clue in zip(self.variances, tally.clues, strict=True):
            variance.learn(clue.tolist())
        self._draw_slopes(tally)
        scatter = tally.scatter + _PRIOR_USERS * self.guessed_covariance
        self.covariance = _inverse_wishart(scatter, tally.users + _PRIOR_USERS, self.random)

    def _draw_slopes(self, tally: Tally) -> None:
        """Half a scoring step, as for a variance, with the users' vectors integrated out."""
        gradient = tally.gradient - self.ridge[:, None] * (self.slopes - self.guess)
        noise = self.random.standard_normal(gradient.shape)
        noise[:, :-1] = noise[:, :-1] @ np.linalg.cholesky(self.covariance).T
        columns = slice(0, 1), slice(1, -1), slice(-1, None)
        for part, curvature in zip(columns, tally.curvature, strict=True):
            curvature = curvature + np.diag(self.ridge)
            push = gradient[:, part] + np.sqrt(3) * np.linalg.cholesky(curvature) @ noise[:, part]
            self.slopes[:, part] += np.clip(np.linalg.solve(curvature, push) / 2, -0.5, 0.5)


def _inverse_wishart(scatter: Floats, count: int, random: Generator) -> Floats:
    """A covariance, given the scatter of `count` vectors, by Bartlett's decomposition."""
    size = len(scatter)
    root = np.tril(random.standard_normal((size, size)), -1)
    root[np.diag_indices(size)] = np.sqrt(random.chisquare(count + size - np.arange(size)))
    half = np.linalg.solve(root, np.linalg.cholesky(scatter).T)
    covariance: Floats = half.T @ half
    return covariance
