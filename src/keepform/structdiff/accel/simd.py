"""Vectors of 16 floats for Numba kernels, which LLVM maps to the CPU's widest registers.

Numba's own vectoriser works on innermost loops only, so it cannot keep sums in registers across a kernel's taps.
Arrays are float32. An index counts floats from the array's first, whatever its shape, and is not checked.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import extending, types

SIMD_WIDTH = 16
RUN = 6  # vectors that a kernel sums at once: enough to hide an addition's latency, and few enough for AVX2
_VECTOR = ir.VectorType(ir.FloatType(), SIMD_WIDTH)
_FUSED = ("contract",)  # lets a product and a sum become one instruction

# Callers leave out the first argument, which is Numba's own.
intrinsic = cast(Callable[[Callable[..., Any]], Callable[..., Any]], extending.intrinsic)


class _SimdVector(types.Type):
    def __init__(self) -> None:
        super().__init__("SimdVector")


@extending.register_model(_SimdVector)
class _SimdVectorModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _SimdVector) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


@intrinsic
def zero(typing: Any) -> Any:
    return _SimdVector()(), lambda *_: ir.Constant(_VECTOR, None)


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _SimdVector()(array, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, value), emit


@intrinsic
def add_product(typing: Any, total: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(arguments[0], builder.fmul(*arguments[1:], flags=_FUSED), flags=_FUSED)

    return total(total, a, b), emit
