import asyncio
import threading
from functools import partial

import pytest

from nextpour.web.turns import ShortJobs


def test_each_job_gets_its_own_answer_or_error():
    async def main():
        run = ShortJobs().run
        works = [partial(int, "1"), [].pop, partial(int, "3")]
        return await asyncio.gather(*map(run, works), return_exceptions=True)

    first, error, last = asyncio.run(main())
    assert (first, type(error), last) == (1, IndexError, 3)


def test_a_slow_job_holds_up_neither_earlier_nor_later_ones():
    async def main():
        run, go_on = ShortJobs().run, threading.Event()
        works = [partial(int, "1"), partial(go_on.wait, 60), partial(int, "3")]
        first, slow, last = (asyncio.create_task(run(work)) for work in works)
        assert (await first, await last, slow.done()) == (1, 3, False)
        go_on.set()
        assert await slow

    asyncio.run(main())


def test_a_cancelled_job_leaves_the_others_their_turns():
    async def main():
        run, go_on = ShortJobs().run, threading.Event()
        works = [partial(go_on.wait, 60), partial(int, "2"), partial(int, "3")]
        slow, cancelled, last = (asyncio.create_task(run(work)) for work in works)
        await asyncio.sleep(0)
        cancelled.cancel()
        go_on.set()
        assert (await slow, await last) == (True, 3)
        with pytest.raises(asyncio.CancelledError):
            await cancelled

    asyncio.run(main())
