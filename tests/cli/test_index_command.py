import numpy as np

from tests.networks import save_encoder


def test_index_computes_once(cli, pets, tmp_path):
    model = save_encoder(tmp_path / "tiny.onnx")
    first = cli.json("index", pets, "--features", model)
    assert (first["images"], first["computed"], first["length"]) == (8, 8, 192)
    assert cli.json("index", pets, "--features", model)["computed"] == 0
    assert "histogram" in cli.text("index", pets, "--features", "histogram")
    assert "Choose from" in cli.error("index", pets, "--features", "sift")


def test_query_takes_the_features_own_distance(cli, pets, black):
    def farthest(*options):
        (answer,) = cli.json("query", pets, black, "--features", "histogram", *options)
        return answer["neighbors"][-1]["distance"]

    assert (farthest(), farthest("--metric", "l2")) == (2, 2**0.5)


def test_embeddings_answer_only_for_the_datasets_own_files(cli, pets, black, tmp_path):
    np.save(file := tmp_path / "e.npy", np.eye(8) + np.eye(8)[::-1])
    (answer,) = cli.json("query", pets, pets / "cat/d.png", "--features", file, "-k", 1)
    assert answer["label"] == "panda"
    assert "cannot be a query" in cli.error("query", pets, black, "--features", file)
