import pytest

from tests.pictures import photo, save


@pytest.fixture
def shades(tmp_path):
    for n in range(10):
        folder = tmp_path / "shades" / ("dark", "light")[n % 2]
        save(folder / f"{n}.png", photo(70, 90 + n, n) // 4 + n % 2 * 180)
    return tmp_path / "shades"


def test_train_then_predict(cli, shades, tmp_path):
    model, image = tmp_path / "model.bin", shades / "light" / "1.png"
    options = ["--scale", 24, "--width", 5, "--stride-y", 1, "--memory", 1]
    trained = cli.json("train", "patches", shades, "--out", model, *options)
    assert (trained["accuracy"], trained["images"], trained["scale"]) == (1, 2, 24)
    assert trained["window"] == {"width": 5, "height": 18, "stride_x": 2, "stride_y": 1}
    expected = [{"image": str(image), "label": "light", "scores": {"dark": 0, "light": 1}}]
    assert cli.json("predict", model, image) == cli.json("predict", model, image, "--full")
    assert cli.json("predict", model, image) == expected
    assert "Cannot read" in cli.error("predict", model, tmp_path / "missing.png")


def test_the_report_names_all_three_accuracies(cli, pets, tmp_path):
    report = cli.text("train", "patches", pets, "--out", tmp_path / "m", "--classifier", "knn")
    assert report.count("%") == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--stride-x", 0], "at least 1"),
        (["--width", 11], "smaller than"),
        (["--classifier", "svm"], "forest"),
        (["--memory", 0], "memory"),
    ],
)
def test_bad_options_get_one_line(cli, pets, tmp_path, options, message):
    assert message in cli.error("train", "patches", pets, "--out", tmp_path / "m", *options)
    assert not (tmp_path / "m").exists()


def test_a_damaged_model_gets_one_line(cli, black, tmp_path):
    (tmp_path / "m.patches").write_bytes(b"PK")
    assert "damaged" in cli.error("predict", tmp_path / "m.patches", black)
