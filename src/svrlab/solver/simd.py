"""Sixteen numbers at a time for compiled code, and the decorator that compiles it.

`Lanes` is an LLVM vector, which LLVM splits into whatever registers the processor has. Spelling
the vectors out keeps sums in a fixed order, so a value has the same bits wherever it is computed.
"""

import operator
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import models, overload, register_model
from numpy.typing import DTypeLike, NDArray

intrinsic: Any = numba.extending.intrinsic  # its type hints keep the typing context's argument

WIDTH = 16
_CACHE_LINE = 64
_SOURCE_CHECKSUM = zlib.crc32(Path(__file__).read_bytes())


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """Compile without the GIL and cache on disk.

    Numba's cache watches only the function's own file. So compiled code calls nothing outside
    its file but this module, whose checksum goes into the name of the cache entry.

    Return no tuple of arrays to Python: Numba turns a pending Ctrl-C into a SystemError there.
    """
    function.__qualname__ += f"_{_SOURCE_CHECKSUM:x}"
    return numba.njit(function, cache=True, nogil=True, error_model="numpy", **options)


def compiled_sum(function: Callable[..., Any]) -> Any:
    """For sums and maxima, never of NaN, which the compiler may regroup to vectorise them."""
    return compiled(function, fastmath={"reassoc", "nsz", "nnan"})


def compiled_inner(function: Callable[..., Any]) -> Any:
    """For hot code that allocates nothing, and so can skip counting references to arrays."""
    return compiled(function, _nrt=False)


def padded(count: int) -> int:
    """The next multiple of the vector width."""
    return -(-count // WIDTH) * WIDTH


def aligned_empty(rows: int, columns: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """A matrix that starts on a cache line, so that no vector straddles two."""
    size = rows * columns * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    return np.ndarray((rows, columns), dtype, memory, _bytes_to_alignment(memory))


@compiled
def _bytes_to_alignment(memory: NDArray[np.uint8]) -> int:
    return -int(np.intp(memory.ctypes.data)) % _CACHE_LINE


class Lanes(types.Type):
    """The Numba type of WIDTH floats."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, wanted: Lanes) -> Any:
    """A vector as it is, or a scalar in every lane."""
    if given == wanted:
        return value
    vector = context.get_value_type(wanted)
    scalar = context.cast(builder, value, given, wanted.dtype)
    first = builder.insert_element(vector(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    if isinstance(index_type, types.BaseTuple):
        index = cgutils.unpack_tuple(builder, arguments[1])
    else:
        index = [arguments[1]]
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(pointer, context.get_value_type(Lanes(array_type.dtype)).as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """WIDTH neighbours along the last axis of a C-ordered array, from `index` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return Lanes(array.dtype)(array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """The inverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = _as_lanes(context, builder, arguments[2], value, Lanes(array.dtype))
        builder.store(lanes, _address(context, builder, signature, arguments), align=1)

    return types.void(array, index, value), generate


@intrinsic
def broadcast(_: Any, value: Any, like: Any) -> Any:
    """A scalar in every lane, in the precision of the array `like`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_lanes(context, builder, arguments[0], value, signature.return_type)

    return Lanes(like.dtype)(value, like), generate


@intrinsic
def lane_numbers(_: Any, like: Any) -> Any:
    """0, 1, 2 and so on, in the precision of the array `like`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_value_type(signature.return_type)([float(k) for k in range(WIDTH)])

    return Lanes(like.dtype)(like), generate


@intrinsic
def is_single(_: Any, value: Any) -> Any:
    """Whether the lanes are float32: a constant, so a branch on it costs nothing."""
    return types.boolean(value), lambda *_: ir.IntType(1)(value.dtype == types.float32)


def _lanewise(emit: Callable[..., Any], *operands: Any) -> Any:
    """Type and generate an operation on vectors, of which some may be given as scalars."""
    lanes = next(operand for operand in operands if isinstance(operand, Lanes))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, operands, strict=True)
        return emit(builder, *(_as_lanes(context, builder, *pair, lanes) for pair in pairs))

    return lanes(*operands), generate


def _call(builder: Any, name: str, returns: Any, *vectors: Any) -> Any:
    name = f"llvm.{name}.v{WIDTH}{vectors[0].type.element.intrinsic_name}"
    signature = ir.FunctionType(returns, [vector.type for vector in vectors])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), vectors)


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one instruction where the processor has it."""
    return _lanewise(lambda builder, *abc: _call(builder, "fmuladd", abc[0].type, *abc), a, b, c)


@intrinsic
def where_greater(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where a > b."""

    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", a, b), then, otherwise)

    return _lanewise(emit, a, b, then, otherwise)


@intrinsic
def shift_into_exponent(_: Any, value: Any) -> Any:
    """The float whose exponent field is the low bits of `value`."""
    size = value.dtype.bitwidth

    def emit(builder: Any, value: Any) -> Any:
        integers = ir.VectorType(ir.IntType(size), WIDTH)
        mantissa = integers([np.finfo(f"float{size}").nmant] * WIDTH)
        return builder.bitcast(builder.shl(builder.bitcast(value, integers), mantissa), value.type)

    return _lanewise(emit, value)


@intrinsic
def largest(_: Any, value: Any) -> Any:
    """The largest lane, of which none may be NaN."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = _call(builder, "vector.reduce.fmax", arguments[0].type.element, arguments[0])
        result.fastmath.add("nnan")
        return result

    return value.dtype(value), generate


def _define_operator(symbol: Any, emit: Callable[..., Any]) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _lanewise(emit, a, b)

    @overload(symbol)
    def _(a, b):  # type: ignore[no-untyped-def]  # Numba compares this signature to the lambda's
        if isinstance(a, Lanes) or isinstance(b, Lanes):
            return lambda a, b: apply(a, b)
        return None


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)
