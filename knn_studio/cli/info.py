"""`knn-studio info`"""

from dataclasses import asdict

import numpy as np

from knn_studio.cli.options import AsJson, DatasetPath, Size
from knn_studio.cli.output import print_json, print_table, say, with_progress
from knn_studio.storage.opening import load_dataset


def info(dataset: DatasetPath, size: Size = None, as_json: AsJson = False) -> None:
    """Show a dataset's classes and splits, and the files that were skipped."""
    data = with_progress(load_dataset(dataset, size))
    train, test = len(data.train), len(data.test or ())
    if as_json:
        skipped = [asdict(file) for file in data.skipped]
        counts = {"classes": data.classes, "train": train, "test": test, "shape": data.shape}
        print_json(counts | {"skipped": skipped, "notes": list(data.notes)})
        return
    height, width, channels = data.shape
    kind = "gray" if channels == 1 else "color"
    say(f"{data.name}: {train:,} training and {test:,} test images, {width}x{height} {kind}")
    splits = np.split(data.items.labels + 1, [train])
    sizes = np.column_stack([np.bincount(s, minlength=len(data.classes) + 1) for s in splits])
    rows = [(data.class_name(row - 1), *n) for row, n in enumerate(sizes.tolist()) if any(n)]
    print_table(["class", "train", "test"], rows)
    for note in data.notes:
        say(note)
    if data.skipped:
        say("")
        print_table(["skipped", "reason"], [(file.path, file.reason) for file in data.skipped])
