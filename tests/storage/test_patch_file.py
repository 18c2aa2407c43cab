import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import skops.io
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from knn_studio.model.errors import InputError
from knn_studio.storage.dataset import Dataset, Split
from knn_studio.workflows.patch_training import train_patches
from knn_studio.workflows.patches import load_patches

# Files as version 1 wrote them. They stand for users' models, so they are never rewritten.
SAVED = Path(__file__).with_name("patches_v1")
KINDS = ["forest", "xgboost", "knn", "trees", "skops"]


def ramp():
    """A picture with every brightness and some texture, which no random generator can change."""
    y, x, plane = np.ogrid[:12, :40, :3]
    return (5 * x + (7 * x * y + 13 * y * y + 29 * plane * x) % 60).astype(np.uint8)


def strips():
    """Dark, middle and bright pieces of the ramp. The class "none" has no images."""
    places = [(y, x) for y in range(0, 7, 2) for x in range(0, 35, 3)]
    images = np.array([ramp()[y : y + 6, x : x + 6] for y, x in places])
    labels = np.array([(0, 2, 3)[x // 12] for _, x in places])
    items = Split(images, labels, [str(place) for place in places])
    return Dataset(Path("strips"), ["dark", "none", "mid", "clair é"], items, len(items))


def votes(model):
    return model.vote(ramp(), full=True).labels.tolist()


def changed(kind, member, change, folder, **options):
    with zipfile.ZipFile(SAVED / f"{kind}.patches") as old:
        members = {name: old.read(name) for name in old.namelist()}
    if member.endswith(".json"):
        change(value := json.loads(members[member]))
        members[member] = json.dumps(value).encode()
    elif member.endswith(".npy"):
        np.save(content := io.BytesIO(), change(np.load(io.BytesIO(members[member]))))
        members[member] = content.getvalue()
    else:
        members[member] = change()
    with zipfile.ZipFile(folder / "changed.patches", "w", **options) as new:
        for name, content in members.items():
            new.writestr(name, content)
    return folder / "changed.patches"


def put(place, value):
    def change(array):
        array[place] = value
        return array

    return change


def first_tree(document):
    return document["learner"]["gradient_booster"]["model"]["trees"][0]


@pytest.mark.parametrize("kind", KINDS)
def test_version_1_files_open_whole_and_survive_another_save(kind, tmp_path):
    model = load_patches(SAVED / f"{kind}.patches")
    model.save(tmp_path / "again")
    for opened in (model, load_patches(tmp_path / "again")):
        assert votes(opened) == json.loads((SAVED / "votes.json").read_text())[kind]
        assert opened.classes == strips().classes
        assert (opened.rows, opened.scores.images, opened.recipe.window.stride_y) == (156, 9, 2)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "classifier",
    [
        "forest",
        "knn",
        ExtraTreesClassifier(3),
        make_pipeline(StandardScaler(), PCA(3), LogisticRegression()),
        MLPClassifier((4,), max_iter=5),
        SGDClassifier(),
        RidgeClassifier(),
        LinearSVC(),
        GaussianNB(),
        NearestCentroid(),
        LinearDiscriminantAnalysis(),
    ],
)
def test_a_model_comes_back_as_it_was(classifier, tmp_path):
    model = train_patches(strips(), (2, 2, 2, 2), classifier, scale=np.int64(6), seed=3)
    model.save(tmp_path / "model")
    opened = load_patches(tmp_path / "model")
    assert votes(opened) == votes(model)
    assert (opened.scores, opened.seconds) == (model.scores, model.seconds)
    assert (opened.recipe.scale, opened.recipe.seed) == (6, 3)


def test_a_classifier_that_could_not_be_opened_is_not_saved(tmp_path):
    (tmp_path / "model").write_text("earlier")
    with pytest.raises(InputError, match="SVC"):
        train_patches(strips(), classifier=SVC()).save(tmp_path / "model")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("kind", "member", "change", "message"),
    [
        ("forest", "patches.json", lambda h: h.update(version=2), "newer"),
        ("forest", "patches.json", lambda h: h.update(classes=["a", "b"]), "unknown class"),
        ("forest", "patches.json", lambda h: h.update(classes=[1, 2, 3, 4]), "classes"),
        ("forest", "patches.json", lambda h: h.update(scale=10**6), "scale"),
        ("forest", "patches.json", lambda h: h.update(shape=[10**6, 9, 3]), "size"),
        ("forest", "patches.json", lambda h: h["window"].update(stride_x=0), "at least 1"),
        ("forest", "patches.json", lambda h: h.pop("scores"), "damaged"),
        ("forest", "splits.npy", put((0, 0), 10**6), "outside the window"),
        ("forest", "splits.npy", put((0, 0), -1), "outside the window"),
        ("forest", "splits.npy", put((0, 2), 0), "join up"),
        ("forest", "splits.npy", put((0, 3), 10**6), "join up"),
        ("forest", "splits.npy", lambda a: a[:, :3], "wrong kind"),
        ("forest", "splits.npy", lambda a: a.astype(object), "damaged"),
        ("forest", "leaves.npy", lambda a: a[:-1], "join up"),
        ("forest", "roots.npy", put((0, 1), 1), "unknown class"),
        ("xgboost", "xgboost.json", lambda d: put(0, 0)(first_tree(d)["left_children"]), "join"),
        ("xgboost", "xgboost.json", lambda d: put(0, 999)(first_tree(d)["split_indices"]), "outs"),
        ("knn", "labels.npy", put(0, 4), "labels"),
        ("knn", "rows.npy", lambda a: a[:, 1:], "rows"),
        ("skops", "answers.npy", lambda a: a + 1, "answers|needs scikit-learn"),
        ("skops", "estimator.skops", lambda: skops.io.dumps(print), "not safe"),
        ("skops", "estimator.skops", lambda: skops.io.dumps(DecisionTreeClassifier()), "not safe"),
    ],
)
def test_a_crafted_file_is_refused(kind, member, change, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_patches(changed(kind, member, change, tmp_path))


def test_wrong_and_damaged_files_are_refused(tmp_path):
    whole, file = (SAVED / "knn.patches").read_bytes(), tmp_path / "model"
    flipped = whole[:3000] + bytes([whole[3000] ^ 1]) + whole[3001:]
    for content in (b"", b"text", whole[:-99], flipped):
        file.write_bytes(content)
        with pytest.raises(InputError, match="not a patch model, or is damaged"):
            load_patches(file)
    with pytest.raises(InputError, match="no such file"):
        load_patches(tmp_path)
    with pytest.raises(InputError, match="compressed"):
        load_patches(changed("knn", "more", bytes, tmp_path, compression=zipfile.ZIP_DEFLATED))


def test_an_estimator_from_another_release_opens_if_it_answers_alike(monkeypatch, tmp_path):
    monkeypatch.setattr("sklearn.base.__version__", "99.0")
    monkeypatch.setattr("knn_studio.storage.estimators.library_version", lambda: "99.0")
    assert load_patches(SAVED / "skops.patches").predict([ramp()[:6, :6]]).tolist() == [0]
    with pytest.raises(InputError, match=r"needs scikit-learn '1\.9\.1', and this is 99\.0"):
        load_patches(changed("skops", "answers.npy", lambda a: a + 1, tmp_path))
