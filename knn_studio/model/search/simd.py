"""Sums over two uint8 vectors, 64 bytes a step, for use inside Numba kernels.

From a plain loop LLVM takes only 8 bytes a step, because it sizes its vectors for the int32 total.
These loops state the width in portable LLVM code, and each processor lowers it its own way.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# The longest vectors whose sum is sure to fit in an int32: 255² x 2¹⁵ < 2³¹.
MAX_LENGTH = 1 << 15

# Powers of two. The narrower steps take what the wider ones leave over.
_STEPS = (64, 8, 1)
_INT32 = ir.IntType(32)

# Emits the code that makes a vector of int32 terms from two vectors of bytes widened to int16.
Terms = Callable[[ir.IRBuilder, ir.Value, ir.Value], ir.Value]


def _summing(terms: Terms) -> Any:
    """An intrinsic that sums `terms` over two contiguous uint8 vectors of one length."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        a, b = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, values, strict=True)
        )
        total = cgutils.alloca_once_value(builder, _INT32(0))
        size = a.nitems.type
        start = size(0)
        for step in _STEPS:
            stop = builder.and_(a.nitems, size(-step))
            with cgutils.for_range_slice(builder, start, stop, size(step)) as (j, _):
                x, y = _load(builder, a.data, j, step), _load(builder, b.data, j, step)
                part = _add_lanes(builder, terms(builder, x, y))
                builder.store(builder.add(builder.load(total), part), total)
            start = stop
        return builder.load(total)

    def resolve(context: Any, a: Any, b: Any) -> Any:
        if all(v.dtype == types.uint8 and v.ndim == 1 and v.layout == "C" for v in (a, b)):
            return types.int32(a, b), emit
        return None

    return intrinsic(resolve)


def _load(builder: ir.IRBuilder, data: ir.Value, start: ir.Value, lanes: int) -> ir.Value:
    pointer = ir.VectorType(ir.IntType(8), lanes).as_pointer()
    values = builder.load(builder.bitcast(builder.gep(data, [start]), pointer), align=1)
    return builder.zext(values, ir.VectorType(ir.IntType(16), lanes))


def _widen(builder: ir.IRBuilder, values: ir.Value) -> ir.Value:
    return builder.sext(values, ir.VectorType(_INT32, values.type.count))


def _add_lanes(builder: ir.IRBuilder, values: ir.Value) -> ir.Value:
    name = f"llvm.vector.reduce.add.v{values.type.count}i32"
    kind = ir.FunctionType(_INT32, [values.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [values])


@_summing
def sum_of_products(builder: ir.IRBuilder, x: ir.Value, y: ir.Value) -> ir.Value:
    return builder.mul(_widen(builder, x), _widen(builder, y))


@_summing
def sum_of_squared_differences(builder: ir.IRBuilder, x: ir.Value, y: ir.Value) -> ir.Value:
    step = _widen(builder, builder.sub(x, y))
    return builder.mul(step, step)


@_summing
def sum_of_absolute_differences(builder: ir.IRBuilder, x: ir.Value, y: ir.Value) -> ir.Value:
    step = builder.sub(_widen(builder, x), _widen(builder, y))
    zero = step.type(None)
    return builder.select(builder.icmp_signed("<", step, zero), builder.sub(zero, step), step)
