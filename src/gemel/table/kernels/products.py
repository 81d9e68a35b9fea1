"""Small matrix products, blocked by hand.

Against a BLAS call they skip the corners that no pair uses, pack nothing and take no lock. Every
matrix here is padded to a multiple of `STRIP` columns and of `TILE` rows.
"""

from gemel.table.kernels.compiling import Floats, Ints, compiled
from gemel.table.kernels.simd import LANES, add_product, broadcast, load, store, sum_lanes, zeros

# Four rows by two vectors is eight running sums, enough to keep two multiply-add units busy.
TILE = 4
STRIP = 2 * LANES


@compiled
def dot_tile(vectors: Floats, width: int, i: int, start: int, stop: int, out: Floats) -> None:
    """`out[i:i + TILE, start:stop] = vectors[i:i + TILE] @ vectors[start:stop].T`, for an even range."""
    for j in range(start, stop, 2):
        a = b = c = d = e = f = g = h = zeros()
        for column in range(0, width, LANES):
            left, right = load(vectors, j, column), load(vectors, j + 1, column)
            row = load(vectors, i, column)
            a, b = add_product(a, row, left), add_product(b, row, right)
            row = load(vectors, i + 1, column)
            c, d = add_product(c, row, left), add_product(d, row, right)
            row = load(vectors, i + 2, column)
            e, f = add_product(e, row, left), add_product(f, row, right)
            row = load(vectors, i + 3, column)
            g, h = add_product(g, row, left), add_product(h, row, right)
        sums = sum_lanes(a, b, c, d, e, f, g, h)
        out[i, j], out[i, j + 1], out[i + 1, j], out[i + 1, j + 1] = sums[:4]
        out[i + 2, j], out[i + 2, j + 1], out[i + 3, j], out[i + 3, j + 1] = sums[4:]


@compiled
def mix_tile(weights: Floats, vectors: Floats, column: int, i: int, ranges: Ints, out: Floats) -> None:
    """One strip of `out[i:i + TILE] = weights[i:i + TILE] @ vectors`, over `ranges` (count, 2) of rows."""
    a = b = c = d = e = f = g = h = zeros()
    for part in range(len(ranges)):
        for j in range(ranges[part, 0], ranges[part, 1]):
            left, right = load(vectors, j, column), load(vectors, j, column + LANES)
            weight = broadcast(weights, i, j)
            a, b = add_product(a, weight, left), add_product(b, weight, right)
            weight = broadcast(weights, i + 1, j)
            c, d = add_product(c, weight, left), add_product(d, weight, right)
            weight = broadcast(weights, i + 2, j)
            e, f = add_product(e, weight, left), add_product(f, weight, right)
            weight = broadcast(weights, i + 3, j)
            g, h = add_product(g, weight, left), add_product(h, weight, right)
    store(out, i, column, a)
    store(out, i, column + LANES, b)
    store(out, i + 1, column, c)
    store(out, i + 1, column + LANES, d)
    store(out, i + 2, column, e)
    store(out, i + 2, column + LANES, f)
    store(out, i + 3, column, g)
    store(out, i + 3, column + LANES, h)
