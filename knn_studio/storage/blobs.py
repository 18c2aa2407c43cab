"""Small results in the cache, such as a map or a network's graph: a checksum, then the bytes."""

from contextlib import suppress

from xxhash import xxh3_64_digest

from knn_studio.model.errors import InputError
from knn_studio.storage.cache import entry_folder
from knn_studio.storage.writing import atomic


class Blob:
    """`identity` is everything that decides the content."""

    def __init__(self, kind: str, *identity: object) -> None:
        self._file = entry_folder(kind, *identity) / "blob"

    def read(self) -> bytes | None:
        """The content, or None if it is missing or damaged."""
        with suppress(OSError), self._file.open("rb") as stream:
            checksum, content = stream.read(8), stream.read()
            if xxh3_64_digest(content) == checksum:
                return content
        return None

    def write(self, content: bytes) -> None:
        """Keep the content if there is room. What cannot be cached is still good to use."""
        with suppress(OSError, InputError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with atomic(self._file) as temporary:
                temporary.write_bytes(xxh3_64_digest(content) + content)
