"""Reads splits and classes off the paths of a dataset's images, as a person would."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

TRAIN, VALIDATION, TEST = "train", "validation", "test"
SPLIT_WORDS = (
    dict.fromkeys(("train", "training"), TRAIN)
    | dict.fromkeys(("val", "valid", "validation", "validate", "dev", "eval"), VALIDATION)
    | dict.fromkeys(("test", "testing"), TEST)
)
# Words that may stand beside a split's name, as in `training_set`. `test tube` is a class.
FILLERS = {"data", "dataset", "images", "img", "imgs", "labels", "seg", "set", "split"}
UNLABELED = {"unlabeled", "unlabelled", "unsorted", "unsupervised"}
EXTRA = UNLABELED | {"extra", "extras", "pred", "predict", "prediction", "predictions", "seg_pred"}
# As the only folder, these name no class.
GENERIC = {"data", "image", "images", "img", "imgs", "photos", "pictures", "unknown"}
Parts = tuple[str, ...]


class Place(NamedTuple):
    """Where an image belongs: its split, or "" outside of any, and its class, if it has one."""

    split: str
    label: str | None


@lru_cache(maxsize=1024)
def split_named(name: str) -> str:
    """The split that a folder, a file or a table cell is named for, or ""."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    telling = [word for word in words if word not in FILLERS]
    return SPLIT_WORDS.get(telling[0], "") if len(telling) == 1 else ""


def places(names: Sequence[str]) -> list[Place]:
    """The place of each image, from its path inside the dataset. Each folder is judged once."""
    parents = [name[: name.rfind("/") + 1] for name in names]
    folders = {p: tuple(unicodedata.normalize("NFC", p).split("/")[:-1]) for p in set(parents)}
    while _is_wrapper(folders.values()):
        folders = {parent: parts[1:] for parent, parts in folders.items()}
    distinct = set(folders.values())
    if _splits_inside_classes(distinct):
        found = {parts: Place(split_named(parts[1]), parts[0]) for parts in distinct if parts}
    else:
        found = _placed(distinct)
    by_parent = {parent: found.get(parts, Place("", None)) for parent, parts in folders.items()}
    return [by_parent[parent] for parent in parents]


def _is_wrapper(folders: Collection[Parts]) -> bool:
    """Whether one folder holds all the others. Loose images, such as a cover, do not count."""
    tops = {parts[0] for parts in folders if parts}
    inner = {parts[1] for parts in folders if len(parts) > 1}
    if len(tops) != 1 or not inner:
        return False
    has_loose_images = any(len(parts) < 2 for parts in folders)
    return len(inner) > 1 or not has_loose_images or tops.pop().lower() in GENERIC


def _splits_inside_classes(folders: set[Parts]) -> bool:
    """As in `cat/train` and `cat/test`."""
    inner = {split_named(parts[1]) if len(parts) > 1 else "" for parts in folders if parts}
    outer = {split_named(parts[0]) for parts in folders if parts}
    return len(inner) > 1 and "" not in inner and "" in outer


def _placed(folders: set[Parts]) -> dict[Parts, Place]:
    inside: dict[str, set[Parts]] = {}
    for parts in filter(None, folders):
        inside.setdefault(parts[0], set()).add(parts[1:])
    has_splits, found = _has_splits(inside), {}
    for top, rests in inside.items():
        split = split_named(top)
        if has_splits or split == TEST:
            depth = _padding(rests)
            labels = {rest: rest[depth] if len(rest) > depth else "" for rest in rests}
        else:
            split = ""
            labels = dict.fromkeys(
                rests, "" if len(inside) == 1 and top.lower() in GENERIC else top
            )
        for rest, label in labels.items():
            unlabeled = not label or UNLABELED & {top.lower(), label.lower()}
            found[(top, *rest)] = Place(split, None if unlabeled else label)
    return found


def _has_splits(inside: dict[str, set[Parts]]) -> bool:
    """`train` is also a vehicle, and `valid` a verdict: beside `bus` or `invalid`, a class."""
    splits = {top for top in inside if split_named(top)}
    others = [top for top in inside.keys() - splits if top.lower() not in EXTRA]
    if not splits or not others or len({split_named(top) for top in splits}) > 1:
        return bool(splits)
    classes = {rest[:1] for top in splits for rest in inside[top]}
    if len(classes) < 2 or () in classes:
        return False
    return len(others) == 1 and {rest[:1] for rest in inside[others[0]]} <= classes | {()}


def _padding(rests: set[Parts]) -> int:
    """The levels inside a split that say nothing, as in `train/train/cat` or `test/images`."""
    depth = 0
    while len(level := {rest[depth : depth + 1] for rest in rests}) == 1:
        name = "".join(level.pop())
        if not (split_named(name) or name.lower() in GENERIC):
            break
        depth += 1
    return depth


def held_out(found: Collection[Place]) -> tuple[set[str], list[str]]:
    """The splits that form the test split, and a note for each decision that this took.

    Validation images are the test split, unless a labeled test split leaves them free to train on.
    """
    splits = {place.split for place in found}
    held = splits & {TEST, VALIDATION}
    notes = ["Images outside the split folders count as training images."] * ({"", TRAIN} <= splits)
    if splits == held:
        return ({TEST} if len(held) == 2 else set()), []
    if len(held) < 2:
        return held, notes
    if any(place.split == TEST and place.label for place in found):
        return {TEST}, [*notes, "The validation images count as training images."]
    return held, [*notes, "The validation images count as test images."]
