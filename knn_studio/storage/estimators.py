"""scikit-learn classifiers to and from skops's format, for the types that are safe to load."""

import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from knn_studio.model.errors import InputError

# These predict through NumPy, which checks shapes. Trees, SVC and neighbor searches hand stored
# indices to native code unchecked, so a crafted file could make them read any memory.
TRUSTED = frozenset(
    {"LogisticRegression", "LogisticRegressionCV", "RidgeClassifier", "RidgeClassifierCV"}
    | {"SGDClassifier", "Perceptron", "LinearSVC", "NearestCentroid", "DummyClassifier"}
    | {"LinearDiscriminantAnalysis", "QuadraticDiscriminantAnalysis"}
    | {"GaussianNB", "MultinomialNB", "BernoulliNB", "ComplementNB"}
    | {"MLPClassifier", "AdamOptimizer", "SGDOptimizer", "LabelBinarizer"}
    | {"Pipeline", "StandardScaler", "MinMaxScaler", "MaxAbsScaler", "Normalizer", "PCA"}
    | {"Hinge", "SquaredHinge", "ModifiedHuber", "CyHalfBinomialLoss"}
)
_PLAIN = re.compile(
    r"builtins\.(dict|list|tuple|str|int|float|bool|NoneType)"
    r"|numpy\.(ndarray|bool|u?int\d+|float\d+|random\.mtrand\.RandomState)"
)


def library_version() -> str:
    return version("scikit-learn")


def dump(estimator: Any) -> bytes:
    """Refuses an estimator that `load` would refuse, so that whatever is saved opens again."""
    import skops.io

    content = skops.io.dumps(estimator)
    _trusted_types(content)
    return content


def load(content: bytes) -> Any:
    import skops.io

    return skops.io.loads(content, trusted=_trusted_types(content))


@contextmanager
def written_by(release: str) -> Iterator[None]:
    """Let an estimator from another scikit-learn prove itself, and say what to do if it fails."""
    from sklearn.exceptions import InconsistentVersionWarning

    try:
        with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
            yield
    except Exception as error:
        if isinstance(error, InputError) or release == library_version():
            raise
        raise InputError(
            f"Its classifier needs scikit-learn {release!r:.20}, and this is {library_version()}."
        ) from error


def check_stored(archive: zipfile.ZipFile) -> None:
    """Refuse compression, by which a small file could fill the memory."""
    if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
        raise ValueError("a part is compressed")


def _trusted_types(content: bytes) -> list[str]:
    """The full names of the types in a skops file, if all are trusted. Nothing is imported."""
    names = set()

    def note(node: dict[str, Any]) -> dict[str, Any]:
        if "__loader__" in node:
            names.add(f"{node['__module__']}.{node['__class__']}")
        return node

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_stored(archive)
        json.loads(archive.read("schema.json"), object_hook=note)
    for name in sorted(names):
        is_ours = name.startswith(("sklearn.", "_loss.")) and name.rpartition(".")[2] in TRUSTED
        if not (is_ours or _PLAIN.fullmatch(name)):
            raise InputError(f"A model file cannot hold {name!r:.80}: it is not safe to load.")
    return sorted(names)
