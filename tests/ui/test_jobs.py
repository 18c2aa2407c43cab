import threading

import pytest

from knn_studio.model.errors import InputError
from knn_studio.model.steps import Progress
from knn_studio.ui.jobs import Job


@pytest.fixture
def job(qapp):
    yield (job := Job(qapp))
    job.close()


def test_a_new_request_cancels_the_old_one_and_alone_is_delivered(qtbot, job):
    results, stopped = [], threading.Event()

    def endless():
        try:
            while True:
                yield Progress("Working")
        finally:
            stopped.set()

    with qtbot.waitSignal(job.progressed):
        job.start(endless, results.append)
    job.start(lambda: "stale", results.append)
    job.start(lambda: "newest", results.append)
    qtbot.waitUntil(lambda: not job.busy)
    assert results == ["newest"]
    assert stopped.is_set()


def test_a_failure_arrives_as_its_message(qtbot, job):
    def fail():
        raise InputError("No luck.")

    with qtbot.waitSignal(job.failed) as failure:
        job.start(fail, pytest.fail)
    assert failure.args == ["No luck."]
