"""A patch model's file: an uncompressed zip of JSON and arrays, described in docs/patches.md."""

import io
import json
import zipfile
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.model.patches.recipe import Recipe, Window
from knn_studio.model.patches.summary import summary_length
from knn_studio.model.patches.trained import PatchModel, Scores
from knn_studio.model.patches.trees import Trees, from_xgboost
from knn_studio.model.patches.voters import EstimatorVoter, NeighborVoter, TreeVoter, Voter
from knn_studio.storage import estimators
from knn_studio.storage.working_size import MAX_SIDE
from knn_studio.storage.writing import atomic

FORMAT, VERSION, HEADER = "knn-studio patches", 1, "patches.json"
TREE_ARRAYS = ("splits", "leaves", "roots")


def write(model: PatchModel, path: Path) -> None:
    recipe = model.recipe
    details, members = _pack(model)
    header = {
        "format": FORMAT,
        "version": VERSION,
        "classes": model.classes,
        "shape": model.shape,
        "window": asdict(recipe.window),
        "classifier": recipe.kind,
        "scale": recipe.scale,
        "memory": recipe.memory,
        "seed": recipe.seed,
        "rows": model.rows,
        "seconds": model.seconds,
        "scores": asdict(model.scores),
        **details,
    }
    members = {HEADER: json.dumps(header, indent=1, default=int).encode(), **members}
    with atomic(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, content in members.items():
            with archive.open(name, "w", force_zip64=True) as member:
                if isinstance(content, bytes):
                    member.write(content)
                else:
                    np.save(member, content, allow_pickle=False)


def read(path: Path) -> PatchModel:
    """The model in a file. Nothing in it is run or used as an index before it is checked."""
    if not path.is_file():
        raise InputError(f"Cannot open {path}: there is no such file.")
    try:
        with zipfile.ZipFile(path) as archive, np.errstate(all="raise", under="ignore"):
            if HEADER not in archive.namelist():
                raise zipfile.BadZipFile
            estimators.check_stored(archive)
            return _model(archive)
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror or error}.") from error
    except InputError as error:
        raise InputError(f"Cannot open {path}. {error}") from error
    except zipfile.BadZipFile as error:
        raise InputError(f"{path} is not a patch model, or is damaged.") from error
    except Exception as error:  # Damage surfaces as errors of every kind.
        reason = " ".join(str(error).split())[:200]
        raise InputError(f"{path} is a damaged patch model ({reason}).") from error


def _pack(model: PatchModel) -> tuple[dict[str, Any], dict[str, bytes | np.ndarray]]:
    """The voter's entries in the header, and its members of the zip."""
    voter = model.voter
    if isinstance(voter, NeighborVoter):
        return {"voter": "knn", "k": voter.k}, {"rows.npy": voter.rows, "labels.npy": voter.labels}
    if isinstance(voter, EstimatorVoter):
        probes = _probes(model.recipe.window.values(model.shape[2]))
        return {"voter": "skops", "scikit-learn": estimators.library_version()}, {
            "estimator.skops": estimators.dump(voter.estimator),
            "labels.npy": voter.labels,
            "probes.npy": probes,
            "answers.npy": voter.predict(probes),
        }
    if voter.document:
        return {"voter": "xgboost", "summary": True}, {"xgboost.json": voter.document}
    arrays = {f"{name}.npy": getattr(voter.trees, name) for name in TREE_ARRAYS}
    return {"voter": "trees", "summary": voter.shape is not None}, arrays


def _probes(values: int) -> np.ndarray:
    """Rows of noise at many levels of brightness, by whose classes an estimator is recognized."""
    levels = np.arange(8, 257, 8)[:, None]
    return np.random.default_rng(0).integers(levels, size=(len(levels), values)).astype(np.uint8)


def _model(archive: zipfile.ZipFile) -> PatchModel:
    header = json.loads(archive.read(HEADER))
    _require(header["format"] == FORMAT and header["version"] >= 1, "format")
    if header["version"] > VERSION:
        raise InputError("A newer kNN Studio wrote it. Upgrade to open it.")
    classes, shape, scores = header["classes"], tuple(header["shape"]), Scores(**header["scores"])
    _require(isinstance(classes, list) and len(classes) > 1, "classes")
    _require(all(isinstance(name, str) for name in classes), "classes")
    _require(all(type(side) is int and 1 <= side <= MAX_SIDE for side in shape), "image size")
    _require(shape[2:] in ((1,), (3,)), "image size")
    _require(all(0 <= s <= 1 for s in astuple(scores)[:3]) and type(scores.images) is int, "scores")
    window, classifier = Window(**header["window"]), header["classifier"]
    settings = header["scale"], header["memory"], header["seed"]
    Recipe(window, "forest", *settings).check(shape)
    voter = _voter(archive, header, window, shape[2])
    if classifier == "custom":
        classifier = voter.estimator if isinstance(voter, EstimatorVoter) else "forest"
    recipe = Recipe(window, classifier, *settings)
    rows, seconds = int(header["rows"]), float(header["seconds"])
    return PatchModel(classes, recipe, shape, voter, rows, seconds, scores)


def _voter(archive: zipfile.ZipFile, header: Any, window: Window, channels: int) -> Voter:
    def array(name: str) -> np.ndarray:
        content = io.BytesIO(archive.read(f"{name}.npy"))
        return np.ascontiguousarray(np.lib.format.read_array(content, allow_pickle=False))

    kind, classes, values = header["voter"], len(header["classes"]), window.values(channels)
    shape = window.height, window.width, channels
    summarized = kind == "knn" or header.get("summary")
    columns = summary_length(shape) if summarized else values
    if kind in ("trees", "xgboost"):
        document = archive.read("xgboost.json") if kind == "xgboost" else None
        trees = from_xgboost(document) if document else Trees(*map(array, TREE_ARRAYS))
        trees.check(columns, classes)
        return TreeVoter(trees, shape if summarized else None, document)
    _require(kind in ("knn", "skops"), "classifier")
    labels, rows = array("labels"), array("rows" if kind == "knn" else "probes")
    _require(labels.dtype == np.int64 and labels.ndim == 1, "labels")
    _require(labels.min() >= 0 and labels.max() < classes, "labels")
    _require(rows.dtype == np.uint8 and rows.shape[1:] == (columns,) and len(rows) > 0, "rows")
    if kind == "knn":
        k = header["k"]
        _require(type(k) is int and 1 <= k <= len(rows) == len(labels), "rows")
        return NeighborVoter(rows, labels, k, shape)
    with estimators.written_by(header["scikit-learn"]):
        voter = EstimatorVoter(estimators.load(archive.read("estimator.skops")), labels)
        _require(np.array_equal(voter.predict(rows), array("answers")), "answers")
    return voter


def _require(condition: bool, part: str) -> None:
    if not condition:
        raise ValueError(f"wrong {part}")
