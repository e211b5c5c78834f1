import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from multiprocessing import active_children

import pytest

from nextpour.errors import InputError
from nextpour.reading.tables import Upload
from nextpour.web import scanner


def test_a_newcomer_waits_for_one_file_of_a_flood(monkeypatch):
    go, read = threading.Event(), []
    monkeypatch.setattr(scanner, "_new_pool", lambda: ThreadPoolExecutor(1))
    monkeypatch.setattr(scanner, "_scan", lambda upload: go.wait() and read.append(upload.name))
    with closing(scanner.Scanner()) as queue, ThreadPoolExecutor(9) as clients:
        for client in ["flood"] * 8 + ["newcomer"]:
            clients.submit(queue.scan, client, Upload(client, b""))
            time.sleep(0.02)
        go.set()
    assert read.index("newcomer") == 1


@pytest.mark.skipif(os.name != "posix", reason="reads a priority")
def test_its_process_yields_to_others_and_is_replaced_if_it_dies():
    others = set(active_children())
    with closing(scanner.Scanner()) as queue:
        for _ in range(2):
            with pytest.raises(InputError, match="is damaged"):
                queue.scan("", Upload("menu.pdf", b"%PDF-1.4 cut short"))
            [process] = set(active_children()) - others
            assert os.getpriority(os.PRIO_PROCESS, process.pid) > os.getpriority(os.PRIO_PROCESS, 0)
            process.kill()
