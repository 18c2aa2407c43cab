import csv

import pytest

from knn_studio.model.errors import InputError
from knn_studio.storage.writing import atomic, write_csv


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    def fail():
        with atomic(path) as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt

    path = tmp_path / "kept.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        fail()
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.parametrize("name", ["missing/a.csv", "folder"])
def test_the_error_names_the_file(tmp_path, name):
    (tmp_path / "folder").mkdir()
    with pytest.raises(InputError, match=name.split("/")[-1]):
        write_csv(tmp_path / name, ["a"], [])
    assert [path.name for path in tmp_path.rglob("*")] == ["folder"]


def test_text_is_never_a_formula_and_numbers_stay_numbers(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("old")
    write_csv(path, ["=a", "b"], [["-1+2", -1], [" @x", "é,\n"]])
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [["'=a", "b"], ["'-1+2", "-1"], ["' @x", "é,\n"]]
