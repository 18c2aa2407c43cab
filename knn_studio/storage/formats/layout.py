"""Reads splits and classes off the paths of a dataset's images, as a person would."""

from collections.abc import Sequence
from dataclasses import dataclass

TEST = {"test", "testing"}
VALIDATION = {"val", "valid", "validation"}
SPLITS = {"train", "training"} | TEST | VALIDATION


@dataclass(frozen=True)
class Place:
    """Where an image belongs. `folder` is its split's folder, and `label` its class, if any."""

    folder: str
    label: str | None


def places(names: Sequence[str]) -> list[Place]:
    """The place of each image, from its path inside the dataset."""
    folders = [name.split("/")[:-1] for name in names]
    while _is_wrapper(folders):
        folders = [parts[1:] for parts in folders]
    tops = {parts[0].lower() for parts in folders if parts}
    # `train` is also a vehicle: beside `bus` and `car`, with no other split, it is a class.
    has_splits = tops <= SPLITS or len(tops & SPLITS) > 1
    return [_place(parts, has_splits) for parts in folders]


def _is_wrapper(folders: list[list[str]]) -> bool:
    """Whether one folder holds everything, and has only folders in it."""
    return all(len(parts) > 1 for parts in folders) and len({parts[0] for parts in folders}) == 1


def _place(parts: list[str], has_splits: bool) -> Place:
    in_split = has_splits and parts and parts[0].lower() in SPLITS
    folder, rest = (parts[0].lower(), parts[1:]) if in_split else ("", parts)
    return Place(folder, rest[0] if rest else None)


def held_out(found: Sequence[Place]) -> tuple[set[str], list[str]]:
    """The folders that form the test split, and a note if that took a decision.

    Validation images are the test split, unless a labeled test folder leaves them free to train on.
    """
    folders = {place.folder for place in found}
    test, validation = folders & TEST, folders & VALIDATION
    if folders <= test | validation:
        return (test if validation else set()), []
    if not (test and validation):
        return test | validation, []
    if any(place.folder in test and place.label for place in found):
        return test, ["The validation images count as training images."]
    return test | validation, ["The validation images count as test images."]
