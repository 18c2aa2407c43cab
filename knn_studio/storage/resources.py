"""The files that ship with the app. The build maps `resources/` to `knn_studio_resources`."""

from importlib.resources import files
from pathlib import Path


def resource(name: str) -> Path:
    return Path(str(files("knn_studio_resources") / name))


def sample_path() -> Path:
    """The folder of the bundled Fashion-MNIST sample."""
    return resource("fashion-mnist-sample")
