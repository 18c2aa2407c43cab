import sys

import pytest

from knn_studio.ui.display import advice
from tests.pictures import noise, save


def test_info(cli, pets):
    (pets / "cat/bad.png").write_text("no")
    info = cli.json("info", pets)
    assert (info["classes"], info["train"], info["test"]) == (["cat", "dog", "panda"], 8, 0)
    assert [file["path"] for file in info["skipped"]] == ["cat/bad.png"]
    assert "cat/bad.png" in cli.text("info", pets)


def test_query(cli, pets, black):
    (answer,) = cli.json("query", pets, black, "-k", 5, "--metric", "l1")
    assert (answer["label"], answer["votes"]) == ("dog", {"dog": 3, "cat": 1, "panda": 1})
    nearest = {"index": 4, "name": "dog/a.png", "label": "dog", "distance": 3000}
    assert answer["neighbors"][0] == nearest
    assert "tie" in cli.text("query", pets, black, "-k", 7)


def test_a_training_image_is_not_its_own_neighbor(cli, pets):
    (answer,) = cli.json("query", pets, pets / "dog/a.png", "-k", 7)
    assert "dog/a.png" not in [near["name"] for near in answer["neighbors"]]


def test_unlabeled_images_take_no_voters_place(cli, pets, black):
    save(pets / "loose.png", noise(10, 10) * 0)
    assert cli.json("query", pets, black, "-k", 3)[0]["votes"] == {"dog": 3}


def test_a_flat_folder_gives_neighbors_but_no_vote(cli, pets, black):
    (answer,) = cli.json("query", pets / "dog", black)
    assert (answer["label"], answer["votes"], len(answer["neighbors"])) == (None, {}, 3)


@pytest.mark.parametrize("option", [["-k", 0], ["-k", 9], ["-k", "x"], ["--metric", "l3"], ["-z"]])
def test_bad_options_get_one_line(cli, pets, black, option):
    assert option[0].strip("-") in cli.error("query", pets, black, *option)


def test_bad_paths_get_one_line(cli, pets):
    assert "gone.png" in cli.error("query", pets, "gone.png")
    assert "nowhere" in cli.error("info", "nowhere")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows forbids such names")
def test_names_stay_text(cli, pets):
    (pets / "cat").rename(pets / "[red]\x1b[2J:smile:")
    assert "[red]\\x1b[2J:smile:" in cli.text("info", pets)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_no_display_says_what_to_do(cli, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert "no display" in cli.error()


def test_missing_libraries_are_named_as_packages():
    listing = "libxcb-icccm.so.4 => not found\nlibdbus-1.so.3 => not found\nlibm.so.6 => /lib/m"
    assert advice(listing).endswith("apt install libdbus-1-3 libxcb-icccm4")


def test_the_working_size(cli, pets, black):
    assert cli.json("info", pets, "--size", 8)["shape"] == [8, 8, 3]
    (answer,) = cli.json("query", pets, black, "--size", 8, "--metric", "l1")
    assert answer["neighbors"][0]["distance"] == 8 * 8 * 3 * 10
    assert "working size" in cli.error("info", pets, "--size", 0)


def test_the_cache_is_shown_and_cleared(cli, pets):
    cli.text("info", pets)
    assert cli.json("cache")["bytes"] > 0
    assert cli.json("cache", "--clear")["bytes"] == 0


def test_downloads_are_listed(cli):
    assert [o["name"] for o in cli.json("download")] == ["cifar-10", "fashion-mnist", "imagenette"]
    assert "170" in cli.text("download")
    assert "imagenette" in cli.error("download", "nothing")
