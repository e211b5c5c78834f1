import time
from concurrent.futures import ThreadPoolExecutor
from operator import call
from threading import Barrier, Event

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from nextpour.compute import in_parallel, serial_blas


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_blas_is_serial_until_the_last_user_leaves():
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        with serial_blas:
            with serial_blas:
                assert blas_threads() <= {1}
            assert blas_threads() <= {1}
        assert blas_threads() == before


def test_any_thread_may_be_the_first_or_the_last_user():
    before = blas_threads()
    with serial_blas:
        pass
    with ThreadPoolExecutor(1) as other:
        other.submit(serial_blas.__enter__).result()
        within = blas_threads()
        serial_blas.__exit__()
        assert (within <= {1}, blas_threads()) == (True, before)


@pytest.mark.parametrize("threads", ["1", "2", "5"])
def test_nested_work_comes_back_in_order(monkeypatch, threads):
    monkeypatch.setenv("NEXTPOUR_THREADS", threads)
    found = in_parallel(lambda row: in_parallel(lambda n: (row, n), range(9)), range(7))
    assert found == [[(row, n) for n in range(9)] for row in range(7)]


def test_a_long_job_holds_up_no_other(monkeypatch):
    monkeypatch.setenv("NEXTPOUR_THREADS", "2")
    begun, done = Event(), Event()

    def many():
        assert begun.wait(30)
        total = sum(in_parallel(abs, range(5)))
        done.set()
        return total

    assert in_parallel(call, [many, lambda: begun.set() or done.wait(30)]) == [10, True]


@pytest.mark.parametrize("failing", [0, 1])
def test_a_failure_on_any_thread_is_raised_and_ends_the_work(monkeypatch, failing):
    monkeypatch.setenv("NEXTPOUR_THREADS", "2")
    both, begun = Barrier(2, timeout=30), []

    def work(item):
        begun.append(item)
        if item < 2:
            both.wait()
        if item == failing:
            raise KeyError(item)
        time.sleep(0.01)

    with pytest.raises(KeyError):
        in_parallel(work, range(500))
    assert len(begun) < 500
