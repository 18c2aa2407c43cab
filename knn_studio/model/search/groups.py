"""Groups of coordinates that vary together, such as blocks of pixels."""

import numpy as np


def find_groups(sample: np.ndarray, most: int) -> np.ndarray:
    """(count, size) coordinates: a row for each of up to `most` groups, filled up with d.

    Each round adds pairs of columns a fixed stride apart, at the stride where the least cancels.
    On images this finds the pixel beside, the row below and the next color plane by itself.
    """
    d = sample.shape[1]
    members = np.arange(d, dtype=np.uint32)[None]
    sums = (sample - sample.mean(axis=0)).astype(np.float32)
    while sums.shape[1] > most:
        padding = (0, 0), (0, sums.shape[1] % 2)
        sums, members = np.pad(sums, padding), np.pad(members, padding, constant_values=d)
        half = sums.shape[1] // 2
        strides = [stride for stride in range(1, half + 1) if half % stride == 0]
        _, stride = max((np.abs(np.add(*_halves(sums, each))).sum(), each) for each in strides)
        sums, members = np.add(*_halves(sums, stride)), np.vstack(_halves(members, stride))
    return np.ascontiguousarray(members.T)


def _halves(columns: np.ndarray, stride: int) -> tuple[np.ndarray, np.ndarray]:
    pairs = columns.reshape(len(columns), -1, 2, stride)
    return pairs[:, :, 0].reshape(len(columns), -1), pairs[:, :, 1].reshape(len(columns), -1)
