"""Sixteen floats as one value in numba code, which LLVM maps onto the processor's vector registers.

numba's own vectoriser won't keep several running sums in registers, and a fast matrix product needs that.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Lanes(types.Type):
    pass


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_lanes = _Lanes("lanes")


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """array[start : start + LANES], of a flat float32 array."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        address = _address(context, builder, array, *arguments)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return _lanes(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, start: Any, value: Any) -> Any:
    """array[start : start + LANES] = value"""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        address = _address(context, builder, array, *arguments[:2])
        builder.store(arguments[2], builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return types.void(array, types.intp, _lanes), emit


@intrinsic
def add_product(_: Any, total: Any, value: Any, array: Any, index: Any) -> Any:
    """total + value * array[index]"""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        factor = builder.load(_address(context, builder, array, *arguments[2:]))
        first = builder.insert_element(_VECTOR(None), factor, ir.IntType(32)(0))
        spread = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
        product = builder.fmul(arguments[1], spread, flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return _lanes(_lanes, _lanes, array, types.intp), emit


@intrinsic
def maximum(_: Any, first: Any, second: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return _lanes(_lanes, _lanes), emit
