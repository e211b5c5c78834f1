"""L-BFGS for millions of single-precision parameters, on all cores.

The two-loop recursion runs on the dot products of the remembered steps, so an iteration reads
each long vector only twice. SciPy's L-BFGS-B works on one core, in double precision: with it,
`train` on 1.6 million ratings takes twice the time and 1.7 times the memory.
"""

from collections.abc import Callable, Iterator

import numpy as np

from nextpour.arrays import Floats
from nextpour.compute import in_parallel, spans
from nextpour.jit import kernel

Objective = Callable[[Floats, Floats], float]  # gives the loss, and fills in the gradient

_HISTORY = 3  # more steps save few iterations, and each is read from main memory twice
_JOB, _BLOCK = 1 << 17, 1 << 11  # parameters; a block stays in the fastest cache
_ENOUGH_DESCENT = 1e-4
_MOST_HALVINGS = 12


def descend(objective: Objective, point: Floats, preconditioner: Floats) -> Iterator[float]:
    """Move `point` downhill in place, yielding the loss at each step, while any step lowers it.

    `preconditioner` guesses the inverse of each parameter's curvature. Where it is 0, none moves.
    """
    gradient, next_gradient = np.zeros_like(point), np.zeros_like(point)
    history = _History(preconditioner)
    loss = objective(point, gradient)
    history.update(gradient, gradient)
    while True:
        step, slope = history.advance(point, gradient)
        for _ in range(_MOST_HALVINGS):
            next_loss = objective(point, next_gradient)
            if next_loss <= loss + _ENOUGH_DESCENT * slope:
                break
            step /= 2
            slope /= 2
            point -= step
        else:
            next_loss = loss
        if next_loss >= loss:
            point -= step
            return
        history.update(gradient, next_gradient)
        loss, gradient, next_gradient = next_loss, next_gradient, gradient
        yield loss


class _History:
    """The last few steps s and changes of gradient y, in a ring, and their dot products.

    Products of two gradients or changes are weighted by `preconditioner`.
    """

    def __init__(self, preconditioner: Floats) -> None:
        self.preconditioner, self.jobs = preconditioner, spans(len(preconditioner), _JOB)
        self.s, self.y = np.zeros((2, _HISTORY, len(preconditioner)), preconditioner.dtype)
        self.sy, self.yy = np.zeros((2, _HISTORY, _HISTORY))
        self.sg, self.yg = np.zeros((2, _HISTORY))
        self.gg = 0.0
        self.kept: list[int] = []  # places in the ring, oldest first
        self.newest = 0

    def advance(self, point: Floats, gradient: Floats) -> tuple[Floats, float]:
        """Take the quasi-Newton step. Returns it, and the slope of the loss along it."""
        of_s, of_y = np.zeros((2, _HISTORY))
        last = self.kept[-1] if self.kept else None
        of_g = -0.5 if last is None else -self.sy[last, last] / self.yy[last, last]
        alpha = np.zeros(_HISTORY)
        for i in reversed(self.kept):
            alpha[i] = (self.sg[i] - self.sy[i] @ alpha) / self.sy[i, i]
        of_y -= of_g * alpha
        for i in self.kept:
            along_y = of_g * self.yg[i] + self.yy[i] @ of_y + self.sy[:, i] @ of_s
            of_s[i] = -alpha[i] - along_y / self.sy[i, i]
        self.newest = 0 if last is None else (last + 1) % _HISTORY
        weights = np.array([*of_s, *of_y, of_g], point.dtype)
        vectors = point, gradient, self.preconditioner, self.s, self.y
        in_parallel(lambda job: _advance(*job, *vectors, weights, self.newest), self.jobs)
        return self.s[self.newest], float(of_s @ self.sg + of_y @ self.yg + of_g * self.gg)

    def update(self, before: Floats, gradient: Floats) -> None:
        """Note how the gradient changed over the newest step."""
        new, vectors = self.newest, (before, gradient, self.preconditioner, self.s, self.y)
        dots = np.sum(in_parallel(lambda job: _update(*job, *vectors, new), self.jobs), axis=0)
        self.sg, self.sy[:, new], self.yg, self.yy[new], (self.gg, *_) = dots
        self.yy[:, new] = self.yy[new]
        self.kept = [i for i in self.kept if i != new]
        if self.sy[new, new] > 0 and self.yy[new, new] > 0:  # else the loss curves down here
            self.kept.append(new)


@kernel
def _advance(
    first: int,
    last: int,
    point: Floats,
    gradient: Floats,
    preconditioner: Floats,
    s: Floats,
    y: Floats,
    weights: Floats,
    newest: int,
) -> None:
    step = np.empty(_BLOCK, point.dtype)
    for low in range(first, last, _BLOCK):
        high = min(low + _BLOCK, last)
        step[:] = 0
        _add(step, weights[-1], gradient[low:high])
        for i in range(_HISTORY):
            _add(step, weights[_HISTORY + i], y[i, low:high])
        _multiply(step, step, preconditioner[low:high])
        for i in range(_HISTORY):
            _add(step, weights[i], s[i, low:high])
        kept, moving = s[newest, low:high], point[low:high]
        for j in range(high - low):
            kept[j] = step[j]
            moving[j] += step[j]


@kernel
def _update(
    first: int,
    last: int,
    before: Floats,
    gradient: Floats,
    preconditioner: Floats,
    s: Floats,
    y: Floats,
    newest: int,
) -> Floats:
    dots = np.zeros((5, _HISTORY))
    scaled_g, scaled_y = (
        np.empty(_BLOCK, preconditioner.dtype),
        np.empty(_BLOCK, preconditioner.dtype),
    )
    for low in range(first, last, _BLOCK):
        high = min(low + _BLOCK, last)
        g, old, change = gradient[low:high], before[low:high], y[newest, low:high]
        for j in range(high - low):
            change[j] = g[j] - old[j]
        _multiply(scaled_g, g, preconditioner[low:high])
        _multiply(scaled_y, change, preconditioner[low:high])
        for i in range(_HISTORY):
            dots[0, i] += _dot(s[i, low:high], g)
            dots[1, i] += _dot(s[i, low:high], change)
            dots[2, i] += _dot(y[i, low:high], scaled_g)
            dots[3, i] += _dot(y[i, low:high], scaled_y)
        dots[4, 0] += _dot(g, scaled_g)
    return dots


@kernel
def _add(total: Floats, weight: np.float32, values: Floats) -> None:
    for j in range(len(values)):
        total[j] += weight * values[j]


@kernel
def _multiply(product: Floats, left: Floats, right: Floats) -> None:
    for j in range(len(right)):
        product[j] = left[j] * right[j]


@kernel
def _dot(left: Floats, right: Floats) -> np.float32:
    total = np.float32(0)
    for j in range(len(left)):
        total += left[j] * right[j]
    return total
