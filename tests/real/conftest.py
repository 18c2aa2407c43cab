"""Real datasets. These tests run when KNN_STUDIO_DATA names the folder that holds them."""

import os
from pathlib import Path

import pytest

import knn_studio as ks


@pytest.fixture(scope="session")
def real_data():
    if "KNN_STUDIO_DATA" not in os.environ:
        pytest.skip("KNN_STUDIO_DATA is not set")
    return Path(os.environ["KNN_STUDIO_DATA"])


@pytest.fixture(scope="session")
def cifar(real_data):
    return ks.open_dataset(real_data / "cifar-10-batches-bin")


@pytest.fixture(scope="session")
def fashion(real_data):
    return ks.open_dataset(real_data / "fashion-mnist")
