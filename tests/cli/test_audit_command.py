import pytest

import knn_studio as ks
from tests.pictures import noise, save


@pytest.fixture
def folder(tmp_path):
    for seed in range(20):
        split = "train" if seed < 16 else "test"
        save(tmp_path / f"data/{split}/{'ab'[seed % 2]}/{seed:02}.png", noise(16, 16, seed=seed))
    save(tmp_path / "data/test/b/copy.png", noise(16, 16, seed=2))
    return tmp_path / "data"


def test_json_has_what_is_flagged(cli, folder):
    found = cli.json("audit", folder)
    assert [group["items"] for group in found["duplicates"]] == [
        [
            {"split": "train", "index": 1, "name": "train/a/02.png"},
            {"split": "test", "index": 4, "name": "test/b/copy.png"},
        ]
    ]
    assert [(leak["test"], leak["train"], leak["conflict"]) for leak in found["leaks"]] == [
        (4, 1, True)
    ]
    assert (found["outliers"], found["blanks"], found["checked"]) == ([], [], 21)


def test_top_lists_pythons_findings_whatever_their_score(cli, folder):
    found, data = cli.json("audit", folder, "--top", 3), ks.open_dataset(folder)
    lists = ks.audit(data).lists
    for kind, ranked in lists.items():
        assert [each["score"] for each in found[kind]] == [each.score for each in ranked[:3]]
        assert len(found[kind]) == 3
    first, expected = found["labels"][0], lists["labels"][0]
    assert (first["split"], first["index"]) == data.place(expected.items[0])
    assert first["suggested"] == data.classes[expected.suggested] != first["given"]


def test_table_sample_and_report(cli, folder, tmp_path):
    assert "exact copies, labels disagree" in cli.text("audit", folder)
    text = cli.text("audit", folder, "--sample", 5, "--report", tmp_path / "audit.html")
    assert "sample of 5 of 21" in text and "Expect" in text
    assert "sample of 5 of 21" in (tmp_path / "audit.html").read_text("utf-8")


def test_bad_options(cli, folder):
    assert ".html" in cli.error("audit", folder, "--report", folder / "train/a/00.png")
    assert "no such folder" in cli.error("audit", folder, "--report", folder / "no/a.html")
    assert "--top" in cli.error("audit", folder, "--top", 0)
