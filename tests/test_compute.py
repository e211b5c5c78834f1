from threadpoolctl import threadpool_info, threadpool_limits

from nextpour.compute import serial_blas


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
