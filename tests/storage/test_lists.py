import shutil
from unicodedata import normalize

import pytest

import knn_studio as ks
from tests.pictures import contents, save_tree

TRAIN, TEST = {"img/é 1.png": "cat", "img/02.jpg": "dog"}, {"img/3.png": "cat"}
CLEAN = "path,label,split\nimg/é 1.png,cat,train\nimg/02.jpg,dog,train\nimg/3.png,cat,test\n"


@pytest.fixture
def opened(tmp_path):
    def with_list(text, encoding="utf-8"):
        save_tree(tmp_path, [*TRAIN, *TEST])
        (tmp_path / "list.csv").write_bytes(text.encode(encoding))
        return ks.open_dataset(tmp_path / "list.csv")

    return with_list


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("path,label,split", "File Name,CLASS,Set").replace("test", "Val"),
        CLEAN.replace("\n", "\n\n,,\n"),
        "My pets, 2024\n\n" + CLEAN,
        "Labels;;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("img/", "C:\\Users\\me\\img\\"),
        CLEAN.replace("img/", "./img/").replace("é", "e\u0301").replace("jpg", "JPG"),
        CLEAN.replace("img/", "").replace(".png", "").replace(".jpg", "").replace("path", "id"),
        CLEAN.partition("\n")[2],
        CLEAN.replace("path,label,split", "Bild,Tier,Teil"),
        CLEAN.replace("split", "is_valid").replace("train", "False").replace("test", "True"),
        CLEAN.replace("img/3", "path,label,split\nimg/3"),
        "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    ],
)
def test_a_list_reads_as_the_clean_one(opened, text, tmp_path):
    data = opened(text)
    found = [contents(data, data.train), contents(data, data.test)]
    if (tmp_path / "LIST.CSV").exists():  # Where case is ignored, a name stays as it was listed.
        found = [{normalize("NFC", n).lower(): label for n, label in f.items()} for f in found]
    assert found == [TRAIN, TEST]
    assert (data.skipped, all(file.is_file() for file in data.files)) == ([], True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("test", "later"), "line 4: the split `later`"),
        (CLEAN.replace("dog", "dog,big"), "line 3: more cells"),
        (CLEAN.replace("dog", '"dog'), "quotation mark"),
        ("path,cat,dog\nimg/3.png,1,0\n", "Name one `label`"),
        ("label,pixel0\n1,0\n", "no column of images"),
        ("path,label\ngone.png,cat\n", "no such image"),
        ("", "no column of images"),
    ],
)
def test_a_doubtful_list_names_the_cause(opened, text, cause):
    with pytest.raises(ks.InputError, match=cause):
        opened(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_as_the_cause(opened, encoding):
    with pytest.raises(ks.InputError, match="CSV UTF-8"):
        opened(CLEAN, encoding)


def test_rows_without_an_image_of_their_own_are_listed(opened, tmp_path):
    save_tree(tmp_path, ["a/9.png", "b/9.png"])
    data = opened(CLEAN + "other/3.png,cat\n9,cat\nimg/02.jpg,cat,train\na/9.png,,\n")
    assert [file.reason.partition(" (")[0] for file in data.skipped] == [
        "no such image",
        "2 files fit the name",
        "line 3 lists it already, as dog",
    ]
    assert contents(data, data.train) == TRAIN | {"a/9.png": "unlabeled"}


def test_a_number_is_one_class_however_it_is_written(opened):
    data = opened("id,label\n\u00e9 1,12.0\n02,1.200e+01\n3,\uff11\uff12\0\n")
    assert (data.classes, data.items.labels.tolist()) == (["12"], [0, 0, 0])


def test_a_kaggle_folder(tmp_path):
    folder = save_tree(tmp_path / "set", ["train/1.png", "train/2.png", "test/1.png"])
    (folder / "trainLabels.csv").write_text("id,label\n1,10\n2,9\n")
    (folder / "sampleSubmission.csv").write_text("id,label\n1,0\n")
    for path in (folder, shutil.make_archive(folder, "zip", folder)):
        data = ks.open_dataset(path)
        assert contents(data, data.train) == {"train/1.png": "10", "train/2.png": "9"}
        assert (contents(data, data.test), data.classes) == (
            {"test/1.png": "unlabeled"},
            ["9", "10"],
        )


def test_lists_named_for_splits(tmp_path):
    save_tree(tmp_path, ["images/1.png", "images/2.png"])
    (tmp_path / "train.csv").write_text("image_id,diagnosis\n1,a\n")
    (tmp_path / "test.csv").write_text("image_id\n2\n")
    data = ks.open_dataset(tmp_path)
    assert (data.items.labels.tolist(), len(data.train), data.skipped) == ([0, -1], 1, [])


def test_class_folders_outrank_a_list_among_them(pets):
    (pets / "guesses.csv").write_text("path,label\ncat/d.png,owl\n")
    assert ks.open_dataset(pets).classes == ["cat", "dog", "panda"]
