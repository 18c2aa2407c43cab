"""Well-known datasets, and images dropped as addresses. Nothing is fetched unless asked for."""

import base64
import hashlib
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote_to_bytes

from knn_studio.model.errors import InputError
from knn_studio.model.steps import Progress, Steps
from knn_studio.storage.cache import data_folder
from knn_studio.storage.writing import atomic

MAX_IMAGE_BYTES = 50 * 10**6
MAX_IMAGE_SECONDS = 30
ABANDONED_SECONDS = 600


@dataclass(frozen=True)
class Remote:
    """A published file. `checksum` is a hashlib algorithm, a colon and the digest."""

    url: str
    size: int
    checksum: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


@dataclass(frozen=True)
class Download:
    """A dataset on offer."""

    name: str
    title: str
    files: tuple[Remote, ...]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def path(self) -> Path:
        """The folder that it lands in, which opens as the dataset."""
        return data_folder() / "datasets" / self.name

    @property
    def present(self) -> bool:
        paths = ((self.path / file.name, file.size) for file in self.files)
        return all(path.is_file() and path.stat().st_size == size for path, size in paths)


_CIFAR = Remote(
    "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz",
    170_052_171,
    "sha256:c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
)
_FASHION = tuple(
    Remote(f"http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/{name}", size, f"md5:{md5}")
    for name, size, md5 in (
        ("train-images-idx3-ubyte.gz", 26_421_880, "8d4fb7e6c68d591d4c3dfef9ec88bf0d"),
        ("train-labels-idx1-ubyte.gz", 29_515, "25c81989df183df01b3e8a0aad5dffbe"),
        ("t10k-images-idx3-ubyte.gz", 4_422_102, "bef4ecab320f06d8554ea6380940ec79"),
        ("t10k-labels-idx1-ubyte.gz", 5_148, "bb300cfdad3c16e7a12a480ee83cd310"),
    )
)
_IMAGENETTE = Remote(
    "https://s3.amazonaws.com/fast-ai-imageclas/imagenette2-160.tgz",
    99_003_388,
    "md5:e793b78cc4c9e9a4ccc0c1155377a412",
)
DOWNLOADS = {
    offer.name: offer
    for offer in (
        Download("cifar-10", "CIFAR-10", (_CIFAR,)),
        Download("fashion-mnist", "Fashion-MNIST", _FASHION),
        Download("imagenette", "Imagenette (160 px)", (_IMAGENETTE,)),
    )
}


def find_download(name: str) -> Download:
    if name.lower() not in DOWNLOADS:
        raise InputError(f"There is no download named {name}. Choose {', '.join(DOWNLOADS)}.")
    return DOWNLOADS[name.lower()]


def download(name: str) -> Steps[Path]:
    """Fetch those of a dataset's files that are missing or damaged. Progress counts bytes."""
    offer, done = find_download(name), 0
    task = f"Downloading {offer.title}"
    for file in offer.files:
        yield Progress(task, done, offer.size, in_bytes=True)
        try:
            if not _is_intact(file, offer.path / file.name):
                yield from _fetch(file, offer.path / file.name, Progress(task, done, offer.size))
        except OSError as error:
            raise InputError(f"Cannot save to {offer.path}: {error.strerror}.") from error
        done += file.size
    return offer.path


def _is_intact(file: Remote, path: Path) -> bool:
    if not path.is_file():
        return False
    algorithm, expected = file.checksum.split(":")
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, algorithm).hexdigest() == expected


def _fetch(file: Remote, path: Path, start: Progress) -> Steps[None]:
    from knn_studio.storage.web import pieces  # Loads ssl and http.

    path.parent.mkdir(parents=True, exist_ok=True)
    for leftover in path.parent.glob("." + "[0-9a-f]" * 16 + path.suffix):  # From a killed run.
        with suppress(OSError):
            if leftover.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                leftover.unlink()
    with atomic(path) as partial, closing(pieces(file.url)) as content:
        with partial.open("wb") as stream:
            for piece, _ in content:
                stream.write(piece)
                if stream.tell() > file.size:
                    raise InputError(f"{file.url} is larger than the published file.")
                yield Progress(start.task, start.done + stream.tell(), start.total, in_bytes=True)
        if not _is_intact(file, partial):
            raise InputError(f"{file.url} arrived with a wrong checksum and was discarded.")


def fetch_image(url: str) -> Steps[bytes]:
    """The bytes behind a `data:`, http or https address, within the limits on size and time."""
    from knn_studio.storage.web import pieces

    url = url.strip()
    if url[:5].lower() == "data:":
        return _embedded(url)
    content, deadline = bytearray(), time.monotonic() + MAX_IMAGE_SECONDS
    with closing(pieces(url)) as arriving:
        for piece, length in arriving:
            content += piece
            _check_size(max(length, len(content)))
            if time.monotonic() > deadline:
                raise InputError(f"The image took over {MAX_IMAGE_SECONDS} seconds to download.")
            yield Progress("Downloading the image", len(content), length, in_bytes=True)
    return bytes(content)


def _embedded(url: str) -> bytes:
    _check_size(len(url) // 4)
    kind, _, text = url.partition(",")
    try:
        content = unquote_to_bytes(text)
        if kind.lower().endswith(";base64"):
            content = base64.urlsafe_b64decode(content + b"==")
    except ValueError as error:
        raise InputError("The data: address is damaged.") from error
    _check_size(len(content))
    return content


def _check_size(size: int) -> None:
    if size > MAX_IMAGE_BYTES:
        raise InputError(f"The image is over the limit of {MAX_IMAGE_BYTES // 10**6} MB.")
