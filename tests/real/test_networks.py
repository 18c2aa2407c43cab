"""Both published networks, downloaded from Hugging Face, on a few photos."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import knn_studio as ks
from knn_studio.model.steps import finish
from knn_studio.workflows.features.catalog import embed
from knn_studio.workflows.features.encoding import Batch, encode_batch
from knn_studio.workflows.query import Query, Space


@pytest.mark.parametrize(("name", "length", "right"), [("resnet18", 512, 11), ("dinov2", 384, 13)])
def test_a_network_finds_the_same_animal(name, length, right, real_data, tmp_path):
    for kind in ("cat", "dog", "panda"):
        (tmp_path / "few" / kind).mkdir(parents=True)
        for file in sorted((real_data / "animals" / kind).iterdir())[:5]:
            shutil.copy(file, tmp_path / "few" / kind)
    data = ks.open_dataset(tmp_path / "few")
    embedding = embed(data, name)
    vectors, space = embedding.vectors, Space(embedding, "cosine")
    assert vectors.shape == (15, length)
    nearest = [space.classify(Query(data, item), 1).labels[0] for item in range(15)]
    assert np.sum(nearest == data.train.labels) >= right  # Chance is 4 of the 15.
    assert np.array_equal(embedding.encode(data.files[7].read_bytes() + b"\0"), vectors[7])

    unrounded = replace(finish(embedding.features.prepare()), quantized=False)
    exact = encode_batch(Batch(unrounded, list(data.files[::4]), data.keys[::4]))
    distances, items = space.index.search(exact, 1)
    assert items.ravel().tolist() == [0, 4, 8, 12] and distances.max() < 0.03
