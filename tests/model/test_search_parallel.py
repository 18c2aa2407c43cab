"""Blocks of work on threads, and the state that they leave behind."""

import threading

import pytest
from threadpoolctl import threadpool_info

from knn_studio.model.parallel import map_blocks, single_threaded_blas


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


@pytest.mark.parametrize(("count", "size"), [(0, 3), (1, 3), (10, 3), (4, 0)])
def test_blocks_cover_the_range_in_order(count, size):
    parts = map_blocks(lambda block: list(range(block.start, block.stop)), count, size)
    assert [item for part in parts for item in part] == list(range(count))


def test_nested_work_stays_on_its_thread():
    def work(_):
        return set(map_blocks(lambda _: threading.get_ident(), 4, 1)) == {threading.get_ident()}

    assert all(map_blocks(work, 4, 1))


def test_an_error_reaches_the_caller_and_leaves_nothing_behind():
    before = threading.active_count(), blas_threads()
    with pytest.raises(ZeroDivisionError):
        map_blocks(lambda block: 1 / block.start, 8, 1)
    assert (threading.active_count(), blas_threads()) == before


def test_the_last_user_out_lifts_the_blas_limit():
    before = blas_threads()
    first, second = single_threaded_blas(), single_threaded_blas()
    first.__enter__()
    limited = blas_threads()
    second.__enter__()
    first.__exit__(None, None, None)
    still = blas_threads()
    second.__exit__(None, None, None)
    assert still == limited
    assert blas_threads() == before
