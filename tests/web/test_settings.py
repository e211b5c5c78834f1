import subprocess
import sys

_IN_A_THREAD = """
from concurrent.futures import ThreadPoolExecutor
import numpy, scipy.linalg, threadpoolctl
from nextpour.compute import serial_blas
from nextpour.web.settings import tune_interpreter

@serial_blas
def threads():
    return {library["num_threads"] for library in threadpoolctl.threadpool_info()}

threads()  # as warming up does
tune_interpreter()
print(ThreadPoolExecutor().submit(threads).result())
"""


def test_linear_algebra_is_serial_in_a_servers_other_threads():
    done = subprocess.run([sys.executable, "-c", _IN_A_THREAD], capture_output=True, text=True)
    assert done.stdout.strip() in ("{1}", "set()"), done.stderr
