"""Sixteen floats as one value inside a kernel.

The compiler does not keep a block of sums in vector registers by itself. Given this type it does, with whatever
vector width the machine has. Offsets count elements from the start of a C-contiguous float32 array.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_lanes = _LanesType()


def _element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]], inbounds=True)


def _is_floats(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(_element(context, builder, signature, arguments), _VECTOR.as_pointer())
        return builder.load(address, align=4)

    return (_lanes(array, types.intp), generate) if _is_floats(array) else None


@intrinsic
def store_at_least(typing: Any, array: Any, offset: Any, values: Any, least: Any) -> Any:
    """Stores `maximum(values, least)`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_element(context, builder, signature, arguments), _VECTOR.as_pointer())
        floor = _splat(builder, arguments[3])
        builder.store(builder.select(builder.fcmp_ordered(">", arguments[2], floor), arguments[2], floor), address, 4)

    return (types.void(array, types.intp, _lanes, types.float32), generate) if _is_floats(array) else None


@intrinsic
def add_scaled(typing: Any, array: Any, offset: Any, values: Any, sums: Any) -> Any:
    """`sums + array.flat[offset] * values`. The array may also be of bytes, in which 255 means 1."""
    of_bytes = isinstance(array, types.Array) and array.dtype == types.uint8 and array.layout == "C"

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = builder.load(_element(context, builder, signature, arguments))
        scale = _splat(builder, _fraction(builder, element) if of_bytes else element)
        fused = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_VECTOR, [_VECTOR] * 3), f"llvm.fmuladd.v{LANES}f32"
        )
        return builder.call(fused, [scale, arguments[2], arguments[3]])

    return (_lanes(array, types.intp, _lanes, _lanes), generate) if of_bytes or _is_floats(array) else None


@intrinsic
def add(typing: Any, first: Any, second: Any) -> Any:
    return _lanes(_lanes, _lanes), lambda context, builder, signature, arguments: builder.fadd(*arguments)


def _fraction(builder: Any, byte: Any) -> Any:
    """Looked up, which takes fewer instructions than converting it."""
    fractions = ir.Constant(ir.ArrayType(ir.FloatType(), 256), [value / 255 for value in range(256)])
    table = builder.module.globals.get("fractions") or cgutils.global_constant(builder, "fractions", fractions)
    return builder.load(builder.gep(table, [cgutils.intp_t(0), builder.zext(byte, cgutils.intp_t)], inbounds=True))


def _splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.Constant(_VECTOR, ir.Undefined), value, ir.Constant(ir.IntType(32), 0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), LANES), None))
