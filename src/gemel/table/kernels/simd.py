"""What Numba lacks: a vector register as a value, prefetching, and an atomic counter.

LLVM maps each of them to the user's own processor.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model


def _has_avx512() -> bool:
    try:
        return bool(binding.get_host_cpu_features().get("avx512f"))
    except RuntimeError:  # LLVM cannot tell on every platform
        return False


LANES = 16 if _has_avx512() else 8
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INT = ir.IntType(32)


class _Vector(types.Type):
    pass


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


_VECTOR = _Vector("Vector")


def _address(context: Any, builder: Any, signature: Any, arguments: Any, points_to: Any) -> Any:
    """The address of `matrix[row, column]`, the first three arguments, with no check of bounds or sign.

    A flat array counts as one row.
    """
    kind = signature.args[0]
    matrix = context.make_array(kind)(context, builder, arguments[0])
    place = [context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)[-kind.ndim :]]
    return builder.bitcast(
        cgutils.get_item_pointer(context, builder, kind, matrix, place), points_to.as_pointer()
    )


def _broadcast(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_FLOATS(ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, LANES)(None))


@intrinsic
def zeros(_: Any) -> Any:
    return _VECTOR(), lambda *_: _FLOATS(None)


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column:column + LANES]`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, _FLOATS), align=4)

    return _VECTOR(matrix, row, column), build


@intrinsic
def broadcast(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column]` in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _broadcast(
            builder, builder.load(_address(context, builder, signature, arguments, ir.FloatType()))
        )

    return _VECTOR(matrix, row, column), build


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """`matrix[row, column:column + LANES] = vector`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], _address(context, builder, signature, arguments, _FLOATS), align=4)
        return context.get_dummy_value()

    return types.void(matrix, row, column, vector), build


@intrinsic
def add_product(_: Any, total: Any, left: Any, right: Any) -> Any:
    """`total + left * right`, fused."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        product = builder.fmul(arguments[1], arguments[2], flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return _VECTOR(total, left, right), build


@intrinsic
def sum_lanes(_: Any, a: Any, b: Any, c: Any, d: Any, e: Any, f: Any, g: Any, h: Any) -> Any:
    """The sums of eight vectors. Folding them into one another takes a third of the work of eight sums."""

    def build(context: Any, builder: Any, signature: Any, vectors: Any) -> Any:
        def fold(left: Any, right: Any, run: int) -> Any:
            starts = [start + lane for start in range(0, 2 * LANES, 2 * run) for lane in range(run)]
            masks = [ir.VectorType(_INT, LANES)([lane + shift for lane in starts]) for shift in (0, run)]
            return builder.fadd(*(builder.shuffle_vector(left, right, mask) for mask in masks))

        run = LANES
        while run > 1:
            run //= 2
            vectors = [fold(x, y, run) for x, y in zip(vectors[::2], vectors[1::2] or vectors, strict=True)]
        sums = [builder.extract_element(vectors[0], _INT(lane)) for lane in range(8)]
        return context.make_tuple(builder, signature.return_type, sums)

    return types.UniTuple(types.float32, 8)(a, b, c, d, e, f, g, h), build


def _prefetcher(to_write: bool) -> Any:
    @intrinsic
    def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
        """Start fetching the cache line of `matrix[row, column]`."""

        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            address = _address(context, builder, signature, arguments, ir.IntType(8))
            shape = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
            function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
            builder.call(function, [address, _INT(int(to_write)), _INT(2), _INT(1)])  # into level 2, as data
            return context.get_dummy_value()

        return types.void(matrix, row, column), build

    return prefetch


# A line that is fetched to be written is taken from the other cores at once, not in a second exchange.
prefetch, prefetch_to_write = _prefetcher(False), _prefetcher(True)


@intrinsic
def fetch_and_increment(_: Any, counter: Any) -> Any:
    """Return `counter[0]` and raise it by one atomically, so that no two threads get the same number."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", address, ir.IntType(64)(1), "monotonic")

    return types.int64(counter), build
