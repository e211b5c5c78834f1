"""Work that a running server repeats."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import TIMEOUT_MAX, Event, Thread

from nextpour.progress import log
from nextpour.site.site import Site
from nextpour.web.profiles.examples import Examples

_HOUR = 3_600


@contextmanager
def scheduled(site: Site, exposed: bool, retrain_every: float | None) -> Iterator[None]:
    """Runs the jobs for as long as the block lasts. `retrain_every` is in hours."""
    stop, jobs = Event(), []
    if exposed:
        jobs.append(("Deleting unused examples", Examples(site.database).expire, _HOUR * 1.0, 0.0))
    if retrain_every and site.model_path:
        # Counted from the file's date, or a server that restarts daily might never retrain.
        seconds = min(retrain_every * _HOUR, TIMEOUT_MAX)
        age = max(time.time() - site.model_path.stat().st_mtime, 0)
        jobs.append(("Retraining", partial(_retrain, site), seconds, seconds - age))
    for job in jobs:
        Thread(target=_repeat, args=(stop, *job), name="schedule", daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _retrain(site: Site) -> None:
    swapped, trial = site.retrain_unless_worse()
    if swapped:
        log.info("Retrained: %s.", site.model)
    elif trial:
        log.warning(
            "Kept the old model. On %d recent ratings its RMSE is %.3f, and the new one's is %.3f.",
            trial.ratings,
            trial.old_rmse,
            trial.new_rmse,
        )


def _repeat(stop: Event, name: str, job: Callable[[], None], seconds: float, wait: float) -> None:
    """Run `job` after `wait`, and then with `seconds` between runs."""
    while not stop.wait(wait):
        try:
            job()
        except Exception as error:  # such as a full disk, which may pass
            if not stop.is_set():
                log.warning("%s failed, and will be tried again: %s", name, error)
        wait = seconds
