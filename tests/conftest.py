import os
import sys

import pytest
from hypothesis import settings

from knn_studio.model.errors import InputError
from knn_studio.ui.display import check_libraries
from tests.pictures import noise, save

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_configure():
    """Say which system libraries are missing before pytest-qt trips over them."""
    if sys.platform == "linux":
        try:
            check_libraries(os.environ["QT_QPA_PLATFORM"])
        except InputError as error:
            raise pytest.UsageError(str(error)) from None


@pytest.fixture(scope="session", autouse=True)
def _session_folders(tmp_path_factory):
    """Keep fixtures that outlive a test away from the user's cache and data too."""
    with pytest.MonkeyPatch.context() as patch:
        _move_folders(patch, tmp_path_factory.mktemp("app"))
        yield


@pytest.fixture(autouse=True)
def _own_folders(tmp_path_factory, monkeypatch):
    _move_folders(monkeypatch, tmp_path_factory.mktemp("app"))


def _move_folders(patch, folder):
    patch.setenv("KNN_STUDIO_CACHE", str(folder))
    patch.setenv("KNN_STUDIO_HOME", str(folder / "data"))


@pytest.fixture
def pets(tmp_path):
    """Flat 10x10 images whose five nearest to black are dog, dog, dog, cat, panda."""
    names = ["dog/a", "dog/b", "dog/c", "cat/d", "panda/e", "cat/f", "cat/g", "cat/h"]
    for rank, name in enumerate(names, 1):
        save(tmp_path / "pets" / f"{name}.png", noise(10, 10) * 0 + 10 * rank)
    return tmp_path / "pets"


@pytest.fixture
def black(tmp_path):
    return save(tmp_path / "black.png", noise(10, 10) * 0)
