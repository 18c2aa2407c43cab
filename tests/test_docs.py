import re
import shlex
from pathlib import Path

import pytest

from knn_studio.cli.main import run
from tests.pictures import photo, save, save_tree

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(language):
    text = (ROOT / "docs/reference.md").read_text("utf-8")
    return "".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    names = [
        f"{split}/{kind}/{n}.jpg" for split in ("train", "test") for kind in "ab" for n in range(6)
    ]
    save_tree(tmp_path / "photos", names, 24, 24)
    save(tmp_path / "new.jpg", photo(40, 50))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_commands_run(folder):
    lines = examples("sh").splitlines()
    assert [run(shlex.split(line)[1:]) for line in lines] == [0] * len(lines)
    assert (folder / "labels.png").exists()


def test_the_python_runs(folder):
    exec(examples("python"), {})
    assert (folder / "model.patches").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_module_and_import_that_is_named_exists():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    named = re.findall(r"`(knn_studio(?:\.\w+)+)`", text)
    imports = re.findall(r"^from knn_studio.*", text, re.MULTILINE)
    assert named and imports
    exec("\n".join([*imports, *(f"import {module}" for module in named)]), {})
