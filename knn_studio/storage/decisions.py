"""What the user has decided about images: kept in SQLite, outside the cache and the dataset."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.model.votes import UNLABELED
from knn_studio.storage.cache import data_folder
from knn_studio.storage.dataset import Dataset

VERSION = 1
SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS datasets (
        id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE, sample BLOB NOT NULL
    );
    CREATE TABLE IF NOT EXISTS decisions (
        dataset INTEGER NOT NULL REFERENCES datasets, key INTEGER NOT NULL, name BLOB NOT NULL,
        sole INTEGER NOT NULL, label BLOB, excluded INTEGER NOT NULL,
        PRIMARY KEY (dataset, key, name)
    );
    PRAGMA user_version = {VERSION};
"""
# A dataset that has moved is known by this many of its content keys, half of which must be there.
SAMPLE = 256


@dataclass(frozen=True)
class Decision:
    """An image was reviewed. With no new `label` and not `excluded`, it is kept as it is."""

    label: str | None = None
    excluded: bool = False


# For each item its new decision, or None to forget the old one.
Changes = Mapping[int, Decision | None]


def merged(decisions: Mapping[int, Decision], changes: Changes) -> dict[int, Decision]:
    """The decisions after the changes, the oldest first."""
    kept = {item: each for item, each in decisions.items() if item not in changes}
    return kept | {item: each for item, each in changes.items() if each}


def decisions_file() -> Path:
    return data_folder() / "edits.sqlite"


def read_decisions(dataset: Dataset) -> dict[int, Decision]:
    """The decisions about a dataset's items, the oldest first."""
    if not decisions_file().exists():
        return {}
    with _transaction() as database:
        number = _find(database, dataset)
        return {} if number is None else _claim(database, number, dataset)


def write_decisions(dataset: Dataset, changes: Changes) -> None:
    """Store decisions, or with None forget them. All are on disk on return, or none is."""
    keys, names = dataset.keys.view(np.int64), dataset.items.names
    with _transaction("IMMEDIATE") as database:
        if (number := _find(database, dataset)) is None:
            number = database.execute(
                "INSERT INTO datasets (path, sample) VALUES (?, ?)", _identity(dataset)
            ).lastrowid
        twins, counts = np.unique(keys[np.isin(keys, keys[list(changes)])], return_counts=True)
        shared = set(twins[counts > 1].tolist())
        for item, decision in changes.items():
            image = (number, int(keys[item]), _encoded(names[item]))
            database.execute("DELETE FROM decisions WHERE (dataset, key, name) = (?, ?, ?)", image)
            if decision:
                label = None if decision.label is None else _encoded(decision.label)
                row = (*image, image[1] not in shared, label, decision.excluded)
                database.execute("INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?)", row)


def decided(dataset: Dataset, decisions: Mapping[int, Decision]) -> Dataset:
    """A dataset as it was read, with decisions applied. New classes come after its own."""
    if not decisions:
        return dataset
    numbers = {name: label for label, name in enumerate(dataset.classes)}
    labels, excluded = np.array(dataset.items.labels), np.zeros(len(dataset.items), bool)
    for item, decision in decisions.items():
        if decision.excluded:
            labels[item], excluded[item] = UNLABELED, True
        elif decision.label is not None:
            labels[item] = numbers.setdefault(decision.label, len(numbers))
    return replace(
        dataset,
        classes=list(numbers),
        items=replace(dataset.items, labels=labels),
        excluded=excluded,
        reviewed=frozenset(decisions),
        stored_keys=dataset.keys,
    )


def summary(decisions: Mapping[int, Decision]) -> str:
    """Such as "3 relabeled, 1 excluded"; empty if nothing is changed."""
    counts = {
        "relabeled": sum(d.label is not None and not d.excluded for d in decisions.values()),
        "excluded": sum(d.excluded for d in decisions.values()),
    }
    return ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)


@contextmanager
def _transaction(kind: str = "DEFERRED") -> Iterator[sqlite3.Connection]:
    file = decisions_file()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(file, isolation_level=None)) as database, database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise InputError(f"Your edits in {file} are from a newer kNN Studio. Upgrade it.")
            if version < VERSION:
                database.executescript(SCHEMA)
            database.execute(f"BEGIN {kind}")
            yield database
    except (sqlite3.Error, OSError) as error:
        raise InputError(f"Cannot use your edits in {file}: {error}.") from error


def _identity(dataset: Dataset) -> tuple[bytes, bytes]:
    """Its real path, and its smallest keys: a fair sample, since keys are hashes."""
    smallest = np.partition(dataset.keys, min(SAMPLE, len(dataset.keys)) - 1)[:SAMPLE]
    return os.fsencode(dataset.path.resolve()), np.sort(smallest).astype("<u8").tobytes()


def _find(database: sqlite3.Connection, dataset: Dataset) -> int | None:
    """The dataset at this path, or else one that is gone from its own path and has its images."""
    own = os.fsencode(dataset.path.resolve())
    known = database.execute("SELECT id, path, sample FROM datasets").fetchall()
    if here := [number for number, path, _ in known if path == own]:
        return here[0]
    gone = [row for row in known if not os.path.exists(row[1])]  # noqa: PTH110
    shares = {
        n: np.isin(np.frombuffer(sample, "<u8"), dataset.keys).mean() for n, _, sample in gone
    }
    if not shares or max(shares.values()) < 0.5:
        return None
    number = max(shares, key=shares.__getitem__)
    database.execute(
        "UPDATE datasets SET (path, sample) = (?, ?) WHERE id = ?", (*_identity(dataset), number)
    )
    return number


def _claim(database: sqlite3.Connection, number: int, dataset: Dataset) -> dict[int, Decision]:
    """Each item's decision. One whose image is not there stays stored for when it returns."""
    rows = database.execute(
        "SELECT rowid, key, name, sole, label, excluded FROM decisions"
        " WHERE dataset = ? ORDER BY rowid",
        (number,),
    ).fetchall()
    keys, holders = dataset.keys.view(np.int64), defaultdict[int, dict[bytes, int]](dict)
    for item in np.flatnonzero(np.isin(keys, [row[1] for row in rows])).tolist():
        holders[int(keys[item])][_encoded(dataset.items.names[item])] = item
    spoken_for, found = {(key, name) for _, key, name, *_ in rows}, {}
    for rowid, key, name, sole, label, excluded in rows:
        if name not in holders[key]:
            # An image that had no twin may have any new name. Among twins, it must still fit.
            heirs = [new for new in holders[key] if sole or _same_ending(new, name)]
            if len(heirs) != 1 or (key, heirs[0]) in spoken_for:
                continue
            spoken_for.add((key, name := heirs[0]))
            database.execute("UPDATE decisions SET name = ? WHERE rowid = ?", (name, rowid))
        text = None if label is None else label.decode(errors="surrogatepass")
        found[holders[key][name]] = Decision(text, bool(excluded))
    return found


def _same_ending(first: bytes, second: bytes) -> bool:
    return first.endswith(b"/" + second) or second.endswith(b"/" + first)


def _encoded(text: str) -> bytes:
    """File names can hold bytes that are no text, which SQLite's TEXT would refuse."""
    return text.encode(errors="surrogatepass")
