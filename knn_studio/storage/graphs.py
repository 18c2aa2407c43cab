"""Graphs that were built before. Building one takes a second, most of it with the GIL held."""

from collections.abc import Callable
from contextlib import suppress

from xxhash import xxh3_64_digest

from knn_studio.model.errors import InputError
from knn_studio.storage.cache import entry_folder
from knn_studio.storage.writing import atomic


def cached_graph(identity: tuple[object, ...], build: Callable[[], bytes]) -> bytes:
    """The graph from the cache if it is intact there, or else from `build`."""
    file = entry_folder("graphs", *identity) / "graph"
    with suppress(OSError), file.open("rb") as stream:
        checksum, graph = stream.read(8), stream.read()
        if xxh3_64_digest(graph) == checksum:
            return graph
    graph = build()
    with suppress(OSError, InputError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with atomic(file) as temporary:
            temporary.write_bytes(xxh3_64_digest(graph) + graph)
    return graph
