"""A vector register's worth of floats, as one value in numba code.

numba's own vectoriser won't keep several running sums in registers, and a fast matrix product needs that.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import njit, types
from numba.extending import intrinsic, models, register_model

LANES = 16 if binding.get_host_cpu_features().get("avx512f") else 8
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
compiled = njit(cache=True, error_model="numpy", fastmath={"contract"})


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


@intrinsic
def zeros(_: Any) -> Any:
    return _lanes(), lambda *_: _VECTOR(None)


@intrinsic
def multiply_add(_: Any, total: Any, first: Any, second: Any) -> Any:
    """total + first * second, lane by lane"""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.fadd(
            arguments[0], builder.fmul(*arguments[1:], flags=["contract"]), flags=["contract"]
        )

    return _lanes(_lanes, _lanes, _lanes), emit


@intrinsic
def add_up(_: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        vector, width = arguments[0], LANES
        while width := width // 2:
            order = ir.VectorType(ir.IntType(32), LANES)([(lane + width) % LANES for lane in range(LANES)])
            vector = builder.fadd(vector, builder.shuffle_vector(vector, vector, order))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float32(_lanes), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring array[index] into the processor's cache."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        address = builder.bitcast(_address(context, builder, array, *arguments), pointer)
        to_read, to_keep, as_data = number(0), number(3), number(1)
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(function, [address, to_read, to_keep, as_data])

    return types.void(array, types.intp), emit


@compiled
def exp(x: Any) -> Any:
    """exp(x) for x <= 0, to float32's precision, in a form that vectorises: 2^n times a Taylor series."""
    f = np.float32
    n = np.floor(max(x, f(-80)) * f(1.4426950408889634) + f(0.5))
    r = x - n * f(0.693359375) + n * f(2.1219444005469057e-4)  # ln 2 in two parts, the first exact
    tail = f(1 / 24) + r * (f(1 / 120) + r * (f(1 / 720) + r * f(1 / 5040)))
    series = f(1) + r * (f(1) + r * (f(1 / 2) + r * (f(1 / 6) + r * tail)))
    return f(0) if x < f(-80) else series * np.int32((np.int32(n) + np.int32(127)) << 23).view(np.float32)
