import os
import threading
import time

import pytest

from nextpour.errors import InputError, OutputError
from nextpour.site.retraining import Retrained
from nextpour.site.site import Site
from nextpour.web.server import serve


def test_retraining_repeats_after_a_failure(start, model_file, monkeypatch):
    calls = threading.Semaphore(0)

    def fail(_):
        calls.release()
        raise OutputError("The disk is full.")

    monkeypatch.setattr(Site, "retrain_unless_worse", fail)
    with start(model_file, retrain_every=1e-5):
        assert calls.acquire(timeout=10) and calls.acquire(timeout=10)


@pytest.mark.parametrize(("hours_old", "due"), [(23, False), (25, True)])
def test_a_restart_does_not_put_retraining_off(start, model_file, monkeypatch, hours_old, due):
    called = threading.Event()
    monkeypatch.setattr(Site, "retrain_unless_worse", lambda _: Retrained(True, called.set()))
    os.utime(model_file, (time.time() - hours_old * 3_600,) * 2)
    with start(model_file, retrain_every=24):
        assert called.wait(10 if due else 0.1) == due


@pytest.mark.parametrize(("hours", "said"), [(0, "more than 0"), (24, "no model to retrain")])
def test_a_schedule_that_cannot_be_kept_is_refused(tmp_path, hours, said):
    with pytest.raises(InputError, match=said):
        serve(model=None, db=tmp_path, host="127.0.0.1", port=0, allow_host=[], retrain_every=hours)
