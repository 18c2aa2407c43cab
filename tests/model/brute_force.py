"""A slow and plainly right nearest-neighbor search, for the fast one to be held to."""

import numpy as np


def all_distances(vectors, query, metric):
    vectors, query = np.asarray(vectors, np.float64), np.asarray(query, np.float64)
    if metric == "l1":
        return np.abs(vectors - query).sum(axis=1)
    if metric == "l2":
        return np.sqrt(np.square(vectors - query).sum(axis=1))
    lengths = np.sqrt(np.square(vectors).sum(axis=1) * np.square(query).sum())
    cosines = (vectors * query).sum(axis=1) / np.where(lengths > 0, lengths, 1)
    return np.clip(1 - cosines, 0, 2)


def nearest_rows(distances, k, exclude=-1, among=None):
    order = np.argsort(distances, kind="stable")
    if among is not None:
        order = order[among[order]]
    return order[order != exclude][:k]
