"""Training time and test accuracy of the default CNN, beside PyTorch on the CPU.

python -m benchmarks.cnn DATASET [--epochs N ...] [--peer-epochs N ...] [--python WITH_TORCH]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import knn_studio as ks
from benchmarks.timing import print_table
from knn_studio.model.cnn.recipe import Recipe
from knn_studio.model.steps import finish
from knn_studio.storage.dataset import Dataset
from knn_studio.workflows.cnn import Training


def row(name: str, epochs: int, accuracy: float, seconds: float, cpu: float) -> list[str]:
    return [name, str(epochs), f"{accuracy:.1%}", f"{seconds:.1f} s", f"{cpu:.0f} s"]


def ours(dataset: Dataset, epochs: int | None) -> list[str]:
    """The time includes the live validation. The peer's has none."""
    start, cpu = time.perf_counter(), time.process_time()
    training = Training(dataset, Recipe(epochs=epochs))
    finish(training.run())
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    accuracy = finish(training.finish()).test_accuracy or 0
    return row("kNN Studio", training.epochs, accuracy, seconds, cpu)


def in_pytorch(dataset: Dataset, epochs: int, python: str) -> list[str]:
    train, test = dataset.train, dataset.items[dataset.train_count :]
    with tempfile.TemporaryDirectory() as folder:
        file, script = Path(folder, "data.npz"), Path(__file__).with_name("cnn_pytorch.py")
        tests = {"test_images": test.images, "test_labels": test.labels}
        np.savez(file, images=np.ascontiguousarray(train.images), labels=train.labels, **tests)
        found = json.loads(subprocess.check_output([python, script, file, str(epochs)]))
    return row("PyTorch", epochs, **found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", help="Square images, with a test split.")
    parser.add_argument("--epochs", type=int, nargs="*", default=[None])
    parser.add_argument("--peer-epochs", type=int, nargs="*", default=[5])
    parser.add_argument("--python", default=sys.executable, help="An interpreter with PyTorch.")
    given = parser.parse_args()
    dataset = ks.open_dataset(given.dataset)
    rows = [ours(dataset, epochs) for epochs in given.epochs]
    rows += [in_pytorch(dataset, epochs, given.python) for epochs in given.peer_epochs]
    print_table(["", "Epochs", "Test accuracy", "Training", "CPU time"], rows)


if __name__ == "__main__":
    main()
