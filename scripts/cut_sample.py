"""Cut the bundled sample from Fashion-MNIST: the first images of each class, in their own order.

python scripts/cut_sample.py /usr/share/datasets/fashion-mnist
"""

import gzip
import sys
from pathlib import Path

import numpy as np

import knn_studio as ks

TARGET = Path(__file__).parents[1] / "resources" / "fashion-mnist-sample"


def write_idx(name: str, values: np.ndarray) -> None:
    header = bytes([0, 0, 8, values.ndim]) + np.array(values.shape, ">u4").tobytes()
    content = gzip.compress(header + values.astype(np.uint8).tobytes(), mtime=0)
    (TARGET / f"{name}-idx{values.ndim}-ubyte.gz").write_bytes(content)


def main() -> None:
    data = ks.open_dataset(sys.argv[1])
    TARGET.mkdir(exist_ok=True)
    for prefix, split, per_class in (("train", data.train, 500), ("t10k", data.test, 100)):
        firsts = [np.flatnonzero(split.labels == label)[:per_class] for label in range(10)]
        chosen = np.sort(np.concatenate(firsts))
        write_idx(f"{prefix}-images", split.images[chosen, :, :, 0])
        write_idx(f"{prefix}-labels", split.labels[chosen])


if __name__ == "__main__":
    main()
