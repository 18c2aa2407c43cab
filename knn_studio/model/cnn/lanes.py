"""Short float32 vectors as values inside Numba kernels.

A running sum in a plain loop over an array goes through memory at every step. One of these stays in
the processor's registers. The code is portable LLVM, which each processor lowers its own way.
Widths are constants, arrays are contiguous and indexed as if flat, and no bounds are checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model


class Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Lanes({width})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.FloatType(), kind.width))


@intrinsic(prefer_literal=True)
def zeros(typing: Any, width: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return context.get_value_type(signature.return_type)(None)

    return Lanes(width.literal_value)(width), emit


@intrinsic
def add_product(typing: Any, total: Any, factor: Any, array: Any, start: Any) -> Any:
    """`total + factor * array[start : start + width]`"""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        kind = values[0].type
        terms = builder.load(_pointer(context, builder, array, values[2], values[3], kind), align=4)
        first = builder.insert_element(kind(None), values[1], ir.IntType(32)(0))
        factors = builder.shuffle_vector(
            first, first, ir.VectorType(ir.IntType(32), kind.count)(None)
        )
        fused = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(kind, [kind] * 3), f"llvm.fmuladd.v{kind.count}f32"
        )
        return builder.call(fused, [factors, terms, values[0]])

    return total(total, types.float32, array, types.intp), emit


@intrinsic
def add_to(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """`array[start : start + width] += lanes`"""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        place = _pointer(context, builder, array, values[0], values[1], values[2].type)
        builder.store(builder.fadd(builder.load(place, align=4), values[2]), place, align=4)

    return types.void(array, types.intp, lanes), emit


@intrinsic
def store_largest(typing: Any, largest: Any, winners: Any, start: Any, rivals: Any) -> Any:
    """Store lane by lane the largest of a tuple of rivals, and as uint8 the first that has it."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        best, *others = cgutils.unpack_tuple(builder, values[3])
        number = ir.VectorType(ir.IntType(8), best.type.count)
        winner = number(0)
        for index, other in enumerate(others, 1):
            wins = builder.fcmp_ordered(">", other, best)
            best = builder.select(wins, other, best)
            winner = builder.select(wins, number(index), winner)
        for kind, array, result in ((largest, values[0], best), (winners, values[1], winner)):
            builder.store(
                result, _pointer(context, builder, kind, array, values[2], result.type), align=1
            )

    return types.void(largest, winners, types.intp, rivals), emit


def _pointer(
    context: Any, builder: ir.IRBuilder, kind: Any, array: ir.Value, start: ir.Value, to: ir.Type
) -> ir.Value:
    if kind.layout != "C" or context.get_data_type(kind.dtype) != to.element:
        raise TypeError(f"Lanes of {to.element} cannot be read from {kind}.")
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [start]), to.as_pointer())
