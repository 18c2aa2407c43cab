"""Fills the cache with a network's vectors for a dataset."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np
from xxhash import xxh3_64_intdigest

from knn_studio.model.parallel import blocks, worker_count
from knn_studio.model.pixels import checked_image, flatten
from knn_studio.model.steps import Progress, Steps, finish
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.images import Picture
from knn_studio.storage.pixel_cache import content_key
from knn_studio.storage.vectors import VectorCache
from knn_studio.workflows.features.base import Embedding, Features
from knn_studio.workflows.features.encoding import (
    Batch,
    Model,
    encode,
    encode_batch,
    load,
    network_input,
)

BATCH = 4
POLL_SECONDS = 0.1
# Each batch with its vectors, in any order, and None whenever they keep us waiting.
Results = Generator[tuple[Batch, np.ndarray] | None, None, None]
Runner = Callable[[Iterable[Batch]], Results]
T = TypeVar("T")


def on_threads(batches: Iterable[Batch]) -> Results:
    """Encode on every core of this machine."""
    pool = ThreadPoolExecutor(worker_count())
    try:
        yield from in_flight(batches, lambda batch: pool.submit(encode_batch, batch), worker_count)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_flight(
    batches: Iterable[Batch], submit: Callable[[Batch], Future[T]], threads: Callable[[], int]
) -> Generator[tuple[Batch, T] | None, None, None]:
    """Results as they come, with two batches under way for each of the threads there are now."""
    waiting = iter(batches)
    running: dict[Future[T], Batch] = {}
    while True:
        for batch in islice(waiting, max(2 * threads() - len(running), 0)):
            running[submit(batch)] = batch
        if not running:
            return
        done = wait(running, POLL_SECONDS, FIRST_COMPLETED).done
        yield from ((running.pop(future), future.result()) for future in done)
        yield None


def vector_cache(model: Model, dataset: Dataset) -> VectorCache:
    # The key of an image without a file covers its bytes, but not how they are arranged.
    return VectorCache(*model.identity, () if dataset.files else dataset.held.shape[1:])


def index(
    features: Features, model: Model, dataset: Dataset, run: Runner = on_threads, size: int = BATCH
) -> Steps[Embedding]:
    """Compute the vectors that the cache lacks, in batches of `size`, and gather them all."""
    pool = ThreadPoolExecutor(1)
    loading = pool.submit(load, model)
    pool.shutdown(wait=False)
    while not wait([loading], POLL_SECONDS).done:
        yield Progress(f"Loading {features.title}")
    encoder, cache, keys = loading.result(), vector_cache(model, dataset), dataset.keys
    computed, vectors = 0, None
    while vectors is None:
        items = cache.missing(keys)
        batches = (_batch(model, dataset, items[part]) for part in blocks(len(items), size))
        yield from _fill(cache, run(batches), f"Computing {features.title}", len(items))
        computed += len(items)
        vectors = yield from cache.gather(keys, encoder.length)

    def encode_picture(picture: Picture) -> np.ndarray:
        own = dataset.like_best(picture)
        pixels = network_input(own, encoder.shape)
        # A copy gets the very same vector, even if another machine or version computed that one.
        copies = np.flatnonzero(keys == _key(picture if dataset.files else own))
        return np.array(vectors[copies[0]]) if len(copies) else encode(model, pixels)

    return Embedding(features, dataset, vectors, encode_picture, computed, device=encoder.device)


def _fill(cache: VectorCache, results: Results, task: str, total: int) -> Steps[None]:
    done = 0
    with closing(results):
        for result in results:
            if result:
                cache.add(result[0].keys, result[1])
                done += len(result[1])
            yield Progress(task, done, total)


def _batch(model: Model, dataset: Dataset, items: np.ndarray) -> Batch:
    return Batch(model, [dataset.best[item] for item in items.tolist()], dataset.keys[items])


def _key(picture: Picture) -> int:
    if isinstance(picture, np.ndarray):
        return xxh3_64_intdigest(flatten(checked_image(picture)).tobytes())
    if isinstance(picture, bytes):
        return xxh3_64_intdigest(picture)
    return finish(content_key(Path(picture)))
