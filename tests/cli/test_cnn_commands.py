import pytest

from tests.pictures import noise, save


@pytest.fixture
def shades(tmp_path):
    for n in range(40):
        name, level = ("dark", 0) if n % 2 else ("light", 150)
        save(tmp_path / "shades" / name / f"{n}.png", noise(8, 8, seed=n) // 3 + level)
    return tmp_path / "shades"


def test_train_then_predict_and_search(cli, shades, tmp_path):
    out, images = tmp_path / "net.safetensors", [shades / "dark/1.png", shades / "light/0.png"]
    trained = cli.json("train", "cnn", shades, "--out", out, "--widths", "8,8", "--epochs", 20)
    assert (trained["accuracy"], trained["measured_on"], trained["epochs"]) == (1, "validation", 20)
    assert trained["seconds"] > 0
    answers = cli.json("predict", out, *images)
    assert [(a["image"], a["label"]) for a in answers] == [(str(i), i.parent.name) for i in images]
    assert answers[0]["scores"]["dark"] == pytest.approx(1 - answers[0]["scores"]["light"])
    assert "light" in cli.text("predict", out, save(tmp_path / "a.png", noise(30, 30) // 3 + 150))
    assert cli.json("query", shades, images[0], "--features", out)[0]["label"] == "dark"
    assert "none.png" in cli.error("predict", out, tmp_path / "none.png")
    text = cli.text("train", "cnn", shades, "--out", out, "--dense", "", "--epochs", 1)
    assert "Validation accuracy" in text and "Test accuracy" not in text


def test_bad_input(cli, shades, tmp_path):
    image, start = shades / "dark/1.png", ("train", "cnn", shades, "--out")
    assert "whole numbers" in cli.error(*start, tmp_path / "net", "--widths", "a")
    assert "allow 3, not 4" in cli.error(*start, tmp_path / "net", "--widths", "4,4,4,4")
    assert "Cannot write" in cli.error(*start, tmp_path / "none" / "net")
    assert "Cannot write" in cli.error(*start, tmp_path)
    assert "part of the dataset" in cli.error(*start, image)
    assert "not a safetensors file" in cli.error("predict", image, image)
    assert not (tmp_path / "net").exists()
