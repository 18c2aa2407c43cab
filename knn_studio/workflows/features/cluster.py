"""Computes a network's vectors on an existing Dask cluster, into this machine's cache."""

import logging
import time
from collections.abc import Iterable
from concurrent.futures import CancelledError, Future
from functools import partial
from typing import Self, TypeGuard

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.model.steps import Steps
from knn_studio.storage.dataset import Dataset
from knn_studio.workflows.features.base import Embedding, Features
from knn_studio.workflows.features.encoding import VERSION, Batch
from knn_studio.workflows.features.indexing import Results, in_flight, index
from knn_studio.workflows.features.networks import Network
from knn_studio.workflows.features.worker import work

# Enough images that Dask's few milliseconds for a task do not count.
BATCH = 32
CONNECT_SECONDS = 4.0
COUNT_SECONDS = 0.5
# How long a cluster may be without workers. One that was killed takes seconds to come back.
EMPTY_SECONDS = 15.0


class Cluster:
    """A connection to a scheduler. It listens on no port. `devices` are those that workers used."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError("A cluster needs Dask: pip install 'knn-studio[cluster]'.") from error
        self.address = address
        self.devices: set[str] = set()
        self._threads, self._counted, self._staffed = 0, 0.0, 0.0
        try:
            self._client = Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False, direct_to_workers=False
            )
        except Exception as error:  # Each transport has errors of its own.
            raise InputError(
                f"Cannot reach a Dask scheduler at {address!r}: {_reason(error)}."
            ) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # Dask logs a traceback if it is closed while it tries to reconnect.
        log = logging.getLogger("distributed.client")
        was_disabled, log.disabled = log.disabled, True
        try:
            self._client.close()  # The scheduler then drops whatever is still under way.
        finally:
            log.disabled = was_disabled

    @staticmethod
    def takes(features: Features) -> TypeGuard[Network]:
        """Only these are cached, and the others are computed faster than they could be sent."""
        return isinstance(features, Network)

    def embed(self, features: Features, dataset: Dataset) -> Steps[Embedding]:
        if not self.takes(features):
            return (yield from features.embed(dataset))
        model = yield from features.prepare()
        return (yield from index(features, model, dataset, self._run, BATCH))

    def _run(self, batches: Iterable[Batch]) -> Results:
        from distributed import KilledWorker

        executor = self._client.get_executor(pure=False)

        def submit(batch: Batch) -> Future[tuple[np.ndarray, str]]:
            # Bound, or Dask would search the arguments for futures and rebuild them.
            return executor.submit(partial(work, VERSION, batch))

        self._staffed = time.monotonic()
        try:
            for result in in_flight(batches, submit, self._count_threads):
                if result:
                    batch, (vectors, device) = result
                    self.devices.add(device)
                    yield batch, vectors
                else:
                    yield None
        except InputError:
            raise
        except KilledWorker as error:
            raise self._failure("lost several workers to one batch; check their memory") from error
        except (OSError, CancelledError) as error:
            raise self._failure("was lost or restarted") from error
        except Exception as error:
            advice = "its scheduler and workers all need this version of kNN Studio"
            raise self._failure(f"failed ({_reason(error)}); {advice}") from error

    def _count_threads(self) -> int:
        """Workers come and go. At least 1, since some clusters grow only once work is waiting."""
        if self._client.status != "running":
            raise ConnectionError
        if (now := time.monotonic()) - self._counted > COUNT_SECONDS:
            self._threads, self._counted = sum(self._client.nthreads().values()), now
            if self._threads:
                self._staffed = now
            elif now - self._staffed > EMPTY_SECONDS:
                raise self._failure("has no workers")
        return max(self._threads, 1)

    def _failure(self, what: str) -> InputError:
        return InputError(f"The cluster at {self.address} {what}. Another run resumes from here.")


def _reason(error: BaseException) -> str:
    """Dask wraps the cause in advice of many lines."""
    while error.__cause__ and str(error.__cause__):
        error = error.__cause__
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return " ".join(text.split())[:200].rstrip(".")
