"""Work that a running server repeats."""

import asyncio
from collections.abc import Awaitable, Callable

from nextpour.progress import log


async def repeat(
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
