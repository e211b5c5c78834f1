"""Work that a running server repeats."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

from nextpour.progress import log
from nextpour.site.site import Site
from nextpour.web.service import Service

_HOUR = 3_600


def start(service: Service, exposed: bool, retrain_every: float | None) -> list[asyncio.Task[None]]:
    """The caller cancels these when the server stops. `retrain_every` is in hours."""
    jobs, site = [], service.site
    if exposed:
        expire = partial(service.long_job, service.profiles.examples.expire)
        jobs.append(_repeat("Deleting unused examples", expire, _HOUR))
    if retrain_every and site.model_path:
        # Counted from the file's date, or a server that restarts daily might never retrain.
        seconds, age = retrain_every * _HOUR, max(time.time() - site.model_path.stat().st_mtime, 0)
        retrain = partial(service.model_job, partial(_retrain, site))
        jobs.append(_repeat("Retraining", retrain, seconds, first_in=seconds - age))
    return list(map(asyncio.create_task, jobs))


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


async def _repeat(
    name: str, job: Callable[[], Awaitable[object]], seconds: float, first_in: float = 0
) -> None:
    """Run `job` until cancelled, with `seconds` between runs."""
    await asyncio.sleep(first_in)
    while True:
        try:
            await job()
        except Exception as error:  # such as a full disk, which may pass
            log.warning("%s failed, and will be tried again: %s", name, error)
        await asyncio.sleep(seconds)
