"""Turns one file into working pixels, in this process or in a second interpreter.

Small files take more Python than decoding, so threads only queue for the GIL. `multiprocessing`
would run the user's script again in every worker; this module is a program of its own instead.
"""

import marshal
import sys
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import Self

from xxhash import xxh3_64_intdigest

from knn_studio.model.steps import finish
from knn_studio.storage.images import ImageError, Source, decode_for, fit, own_size
from knn_studio.storage.interpreter import start_module
from knn_studio.storage.pixel_cache import content_key

# A larger file is not held in memory whole.
STREAMED_BYTES = 1 << 25
# A path and the file's length.
File = tuple[str, int]
# A file's key, its own (h, w, c) and its fitted pixels; or a known key; or why it is unreadable.
Decoded = tuple[int, tuple[int, ...], bytes] | int | str


def decode_file(file: File, shape: tuple[int, ...], known: Container[int] = ()) -> Decoded:
    try:
        key, source = _read(*file)
        if key in known:
            return key
        image = decode_for(source, max(shape[:2]))
        return key, (*own_size(image), len(image.mode)), fit(image, shape).tobytes()
    except ImageError as error:
        return error.reason
    except OSError as error:
        return str(error.strerror)


def _read(path: str, length: int) -> tuple[int, Source]:
    if length > STREAMED_BYTES:
        return finish(content_key(Path(path))), Path(path)
    with open(path, "rb", buffering=0) as stream:  # noqa: PTH123
        content = stream.read()
    return xxh3_64_intdigest(content), content


class Process:
    """A second interpreter. It ends when its input does, so it never outlives this one."""

    def __init__(self) -> None:
        self._child = start_module(__name__)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError), self._child:
            self._child.kill()

    def decode(self, files: list[File], shape: tuple[int, ...]) -> list[Decoded]:
        """`decode_file` on each. If the interpreter has died, the work is done here."""
        requests, answers = self._child.stdin, self._child.stdout
        assert requests
        assert answers
        try:
            marshal.dump((files, shape), requests)
            requests.flush()
            return marshal.loads(marshal.load(answers))
        except (OSError, EOFError, ValueError):
            self._child.kill()
            return [decode_file(file, shape) for file in files]


def _serve() -> None:
    while True:
        files, shape = marshal.load(sys.stdin.buffer)
        # As one string of bytes, since `marshal.load` makes a call for every value that it reads.
        marshal.dump(marshal.dumps([decode_file(file, shape) for file in files]), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
