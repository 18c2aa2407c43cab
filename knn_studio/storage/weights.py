"""Networks' weights: safetensors files, from Hugging Face or from the user's own folder."""

import hashlib
import os
import threading
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.model.steps import Progress, Steps
from knn_studio.storage.cache import data_folder

FILE = "model.safetensors"
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Published:
    """One commit of a Hugging Face repository, with the size and hash of its weights."""

    repository: str
    revision: str
    size: int
    sha256: str

    @property
    def path(self) -> Path:
        return data_folder() / "networks" / self.repository.replace("/", "--") / FILE

    @property
    def present(self) -> bool:
        return os.path.isfile(self.path)  # noqa: PTH113  Never raises.

    def fetch(self, task: str) -> Steps[None]:
        """Download the file unless it is here, and check it. Progress counts bytes."""
        if not self.present:
            yield from self._download(task)
        if (yield from checksum(self.path)) != self.sha256:
            with suppress(OSError):
                self.path.unlink()
            raise InputError(f"{self.path} is damaged. Try again to download a new copy.")

    def _download(self, task: str) -> Steps[None]:
        meter, outcome = _Meter(), Future[None]()

        def receive() -> None:
            try:
                self._receive(meter)
                outcome.set_result(None)
            except Exception as error:
                outcome.set_exception(error)

        # A daemon, so that a silent server delays neither a cancel nor the program's end.
        threading.Thread(target=receive, daemon=True).start()
        try:
            while not wait([outcome], POLL_SECONDS).done:
                yield Progress(task, meter.received, self.size, in_bytes=True)
        finally:
            meter.cancelled = True
        if error := outcome.exception():
            if isinstance(error, OSError) and error.strerror:
                raise InputError(f"Cannot save {self.path}: {error.strerror}.") from error
            raise InputError(
                f"Cannot download {self.repository} from Hugging Face. Check that you are online,"
                f" or choose a folder that holds its {FILE}."
            ) from error
        yield Progress(task, self.size, self.size, in_bytes=True)

    def _receive(self, meter: Any) -> None:
        # Read on import. A Xet transfer cannot be stopped, and the client's log is not for users.
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
        os.environ.setdefault("HF_HUB_VERBOSITY", "error")
        from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

        constants.DOWNLOAD_CHUNK_SIZE = 1 << 18  # Its own 10 MB make progress stand still.
        endpoint = os.environ.get("HF_ENDPOINT") or "https://huggingface.co"
        # Offline, this fails at once, where the download would keep trying for half a minute.
        url = hf_hub_url(self.repository, FILE, revision=self.revision, endpoint=endpoint)
        get_hf_file_metadata(url, token=False, endpoint=endpoint)
        hf_hub_download(
            self.repository,
            FILE,
            revision=self.revision,
            local_dir=self.path.parent,
            endpoint=endpoint,
            token=False,
            tqdm_class=meter,
        )


class _Meter:
    """Stands in for the client's progress bar, which is also the only place to stop it."""

    received, cancelled = 0, False

    def __call__(self, initial: int = 0, **_: object) -> Self:
        self.received = initial
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def update(self, count: int) -> None:
        if self.cancelled:
            raise InputError("The download was cancelled.")
        self.received += count


def checksum(*files: Path) -> Steps[str]:
    """The SHA-256 of files, end to end."""
    digest = hashlib.sha256()
    for file in files:
        with _reading(file), file.open("rb") as stream:
            while block := stream.read(1 << 24):
                digest.update(block)
                yield Progress(f"Checking {file.name}")
    return digest.hexdigest()


def weights_in(folder: Path) -> Path:
    """A folder's `model.safetensors`, or else its only safetensors file."""
    files = [folder / FILE] if (folder / FILE).is_file() else list(folder.glob("*.safetensors"))
    if len(files) != 1:
        raise InputError(f"{folder} holds no {FILE}.")
    return files[0]


def tensor_names(file: Path) -> set[str]:
    from safetensors import safe_open

    with _reading(file), safe_open(file, "numpy") as tensors:
        return set(tensors.keys())


def read_tensors(file: Path) -> dict[str, np.ndarray]:
    from safetensors.numpy import load_file

    with _reading(file):
        return {name: each.astype(np.float32, copy=False) for name, each in load_file(file).items()}


def onnx_files(file: Path) -> list[Path]:
    """An ONNX file, and the files beside it that hold its larger tensors."""
    import onnx

    with _reading(file):
        tensors = onnx.load(file, "protobuf", load_external_data=False).graph.initializer
    names = {e.value for tensor in tensors for e in tensor.external_data if e.key == "location"}
    others = [file.parent / name for name in sorted(names)]
    return [file, *filter(Path.is_file, others)]


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror or error}.") from error
    except Exception as error:  # Each parser has errors of its own.
        raise InputError(f"{file} is damaged, or is not a model.") from error
