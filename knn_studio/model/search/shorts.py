"""Sketches rounded to int16: twice the directions of float32 in the same memory and time.

`docs/search.md` derives the rounding margin.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from knn_studio.model.parallel import map_blocks
from knn_studio.model.search.bound import TASK_ROWS

# With its remainder and two floats, a sketch then takes 512 bytes.
MAX_RANK = 251
# Sketches are scaled to this length, so no sum of products can leave int32.
_LENGTH = 32_000
_SHORTEST = 2.0**-40
_SLACK = 2.0**-10
# So many queries meet so many rows in the processor's registers, and so many rows stay in cache.
_GROUP, _PANEL, _TILE = 4, 16, 256


class ShortSketches:
    """The sketches of `count` rows, in panels that keep 16 rows' coordinates pair by pair."""

    def __init__(self, count: int, rank: int) -> None:
        self._count, padded = count, -(-count // _TILE) * _TILE
        self._panels = np.zeros((padded // _PANEL, rank // 2 + 1, _PANEL), np.int32)
        self._steps, self._squares = np.zeros((2, padded), np.float32)

    def put(self, rows: slice, sketches: np.ndarray) -> None:
        pairs, self._steps[rows], self._squares[rows] = _rounded(sketches)
        panel, place = np.divmod(np.arange(rows.start, rows.stop), _PANEL)
        self._panels[panel, :, place] = pairs

    def scores(self, sketches: np.ndarray) -> np.ndarray:
        """(m, count) scores, none above what the same sketches give in float32."""
        pairs, steps, squares = _rounded(sketches)
        groups = np.zeros((-(-len(pairs) // _GROUP), _GROUP, pairs.shape[1]), np.int32)
        groups.reshape(-1, pairs.shape[1])[: len(pairs)] = pairs
        scores = np.empty((len(pairs), self._count), np.float32)
        arrays = groups, -2 * steps, squares, self._panels, self._steps, self._squares, scores
        map_blocks(lambda rows: _score(rows.start, rows.stop, *arrays), self._count, TASK_ROWS)
        return scores


def _rounded(sketches: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Coordinates and remainder as int16 pairs in int32, their step, and the squared length."""
    values = sketches[:, :-2]
    squares = np.einsum("ij,ij->i", values, values, dtype=np.float64)
    steps = (np.maximum(np.sqrt(squares), _SHORTEST) / _LENGTH).astype(np.float32)
    shorts = np.zeros((len(values), (values.shape[1] + 1) // 2 * 2), np.int16)
    shorts[:, : values.shape[1]] = np.rint(values / steps[:, None])
    return shorts.view(np.int32), steps, (sketches[:, -2] - _SLACK * squares).astype(np.float32)


@njit(cache=True, nogil=True)
def _score(
    first: int,
    stop: int,
    groups: np.ndarray,
    factors: np.ndarray,
    offsets: np.ndarray,
    panels: np.ndarray,
    steps: np.ndarray,
    squares: np.ndarray,
    scores: np.ndarray,
) -> None:
    sums = np.empty((_GROUP, _TILE), np.int32)
    for start in range(first, stop, _TILE):
        step, square = steps[start:], squares[start:]
        for group in range(len(groups)):
            for place in range(0, _TILE, _PANEL):
                panel = (start + place) // _PANEL
                if len(scores) == 1:
                    _multiply(groups, group, panels, panel, sums, place, 1)
                else:
                    _multiply(groups, group, panels, panel, sums, place, _GROUP)
            for query in range(group * _GROUP, min((group + 1) * _GROUP, len(scores))):
                out, own = scores[query, start : start + _TILE], sums[query % _GROUP]
                factor, offset = factors[query], offsets[query]
                for row in range(len(out)):
                    out[row] = np.float32(own[row]) * step[row] * factor + square[row] + offset


@intrinsic(prefer_literal=True)
def _multiply(
    _: Any, groups: Any, group: Any, panels: Any, panel: Any, sums: Any, at: Any, count: Any
) -> Any:
    """Multiply the first `count` queries of a group by a panel, into `sums` from column `at` on.

    No plain loop makes LLVM keep them in registers and multiply pairs in one instruction.
    """
    lanes, wide = ir.VectorType(ir.IntType(32), _PANEL), ir.VectorType(ir.IntType(32), 2 * _PANEL)

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        def address(argument: int, *place: ir.Value) -> ir.Value:
            kind = signature.args[argument]
            array = context.make_array(kind)(context, builder, values[argument])
            return cgutils.get_item_pointer(context, builder, kind, array, place)

        def widened(pairs: ir.Value) -> ir.Value:
            shorts = builder.bitcast(pairs, ir.VectorType(ir.IntType(16), 2 * _PANEL))
            return builder.sext(shorts, wide)

        def picked(vector: ir.Value, places: Any) -> ir.Value:
            return builder.shuffle_vector(vector, vector, lanes(list(places)))

        whole = context.get_value_type(types.intp)
        totals = [
            cgutils.alloca_once_value(builder, lanes(None)) for _ in range(count.literal_value)
        ]
        shape = context.make_array(signature.args[2])(context, builder, values[2]).shape
        with cgutils.for_range(builder, builder.extract_value(shape, 1)) as loop:
            start = builder.bitcast(address(2, values[3], loop.index, whole(0)), lanes.as_pointer())
            rows = widened(builder.load(start, align=4))
            for query, total in enumerate(totals):
                pair = builder.load(address(0, values[1], whole(query), loop.index))
                spread = picked(builder.insert_element(lanes(None), pair, whole(0)), [0] * _PANEL)
                products = builder.mul(rows, widened(spread))
                halves = (picked(products, range(half, 2 * _PANEL, 2)) for half in (0, 1))
                builder.store(builder.add(builder.load(total), builder.add(*halves)), total)
        for query, total in enumerate(totals):
            target = builder.bitcast(address(4, whole(query), values[5]), lanes.as_pointer())
            builder.store(builder.load(total), target, align=4)

    return types.void(groups, types.intp, panels, types.intp, sums, types.intp, count), emit
