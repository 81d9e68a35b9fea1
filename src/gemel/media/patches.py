"""Matched filters for small details: the strongest and the weakest response of each, anywhere in a picture.

A picture is read at its own size and at each half of that. Its patches are whitened, so that what the
pictures usually show counts little. Nothing here sees a label.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gemel.media.images import resample
from gemel.media.intensities import Bytes

Floats = NDArray[np.float32]

PATCH, DIRECTIONS = 7, 48  # a patch's side, and the most that whitening keeps of it
SMALLEST_SCALE, TEXTURE_CELL = 2 * PATCH, 4  # in pixels a side
MOST_PATCHES = 70_000  # of a scale; beyond, every second one across and down is read
BAND = 2048  # patches at once, which stay in the processor's cache
# So many filters are clustered from a sample of all patches, and as many from the most unusual ones.
FILTERS, USUAL, UNUSUAL, ROUNDS = 48, 10_000, 2400, 6
FEWEST_PICTURES = 3  # that a filter is the mean of; a single patch could be read from the saved filters
BLOBS = (0.7, 1, 1.4, 2, 9)  # the spreads of further, round filters
# A response also counts relative to its patch's contrast, or to this share of the median one's.
FLAT = 0.5


@dataclass(frozen=True, eq=False)
class MatchedFilters:
    """Those of one scale. A patch's own length is one more response, which tells how unusual it is."""

    centre: Floats  # (values of a patch, 1)
    whitening: Floats  # (directions, values of a patch); the median patch gets a length of one
    filters: Floats  # (filters, directions)

    @staticmethod
    def fit(planes: Sequence[NDArray[Any]], rng: np.random.Generator) -> MatchedFilters:
        sample = [_draw_patches(_windows(each, 2), USUAL // len(planes), rng) for each in planes]
        centre, whitening = _fit_whitening(np.hstack(sample))
        usual, unusual = [whitening @ (each - centre) for each in sample], []
        for each in planes:
            white = whitening @ (_flatten(_windows(each, 2)) - centre)
            count = min(UNUSUAL // len(planes), white.shape[1] // 20 + 1)
            unusual.append(white[:, np.argpartition(_squares(white), -count)[-count:]])
        clustered = [_cluster(each, rng) for each in (usual, unusual)]
        blobs = _unit(_draw_blobs(len(planes[0])) @ whitening.T)
        return MatchedFilters(centre, whitening, np.vstack([*clustered, blobs], dtype=np.float32))

    def extremes(self, planes: NDArray[Any], stride: int) -> Floats:
        """Return the highest value of each response, and then that of its negative."""
        bands = [np.append(each.max(axis=1), -each.min(axis=1)) for each in self._respond(planes, stride)]
        return np.asarray(np.max(bands, axis=0))

    def locate(self, planes: NDArray[Any], stride: int) -> NDArray[np.float64]:
        """Return the patch of each of the `extremes`, as a box of `Regions`."""
        responses, (_, height, width) = np.hstack([*self._respond(planes, stride)]), planes.shape
        places = np.append(responses.argmax(axis=1), responses.argmin(axis=1))
        centres = stride * np.column_stack(np.divmod(places, -(-width // stride))[::-1]) + 0.5
        corners = np.hstack([centres - PATCH / 2, centres + PATCH / 2])
        return np.asarray(corners / ([width, height] * 2), np.float64)

    def _respond(self, planes: NDArray[Any], stride: int) -> Iterator[Floats]:
        """Yield (responses, patches) for a few rows of patches at a time."""
        windows, count = _windows(planes, stride), len(self.filters) + 1
        rows = max(BAND // windows.shape[4], 1)
        for start in range(0, windows.shape[3], rows):
            patches = _flatten(windows[..., start : start + rows, :])
            white = self.whitening @ (patches - self.centre)
            squares, responses = _squares(white), np.empty((2 * count, white.shape[1]), np.float32)
            np.matmul(self.filters, white, out=responses[1:count])
            responses[0] = np.sqrt(squares)
            np.multiply(responses[:count], (squares + FLAT) ** -0.5, out=responses[count:])
            yield responses


@dataclass(frozen=True, eq=False)
class Pyramid:
    """The filters of every scale, for pictures that are first brought to one number of `pixels`."""

    pixels: int
    channels: int
    scales: tuple[MatchedFilters, ...]

    @staticmethod
    def fit(pictures: Sequence[Bytes], channels: int, rng: np.random.Generator) -> Pyramid:
        pixels = round(np.median([each.shape[0] * each.shape[1] for each in pictures]))
        by_scale = zip(*(_build_scales(each, pixels, channels) for each in pictures), strict=True)
        scales = (MatchedFilters.fit([planes for planes, _ in each], rng) for each in by_scale)
        return Pyramid(pixels, channels, tuple(scales))

    def extremes(self, picture: Bytes) -> Floats:
        pairs = zip(self.scales, _build_scales(picture, self.pixels, self.channels), strict=True)
        return np.concatenate([filters.extremes(*scale) for filters, scale in pairs])

    def locate(self, picture: Bytes) -> NDArray[np.float64]:
        """Return the patch of each of the `extremes`, as a box of `Regions`."""
        pairs = zip(self.scales, _build_scales(picture, self.pixels, self.channels), strict=True)
        return np.vstack([filters.locate(*scale) for filters, scale in pairs])


def _build_scales(picture: Bytes, pixels: int, channels: int) -> Iterator[tuple[NDArray[Any], int]]:
    """Yield each scale's `(channels, height, width)` and stride, and after the finest that of its texture."""
    sides = np.multiply(picture.shape[:2], (pixels / (picture.shape[0] * picture.shape[1])) ** 0.5)
    for halvings in range(max(int(np.log2(pixels**0.5 / SMALLEST_SCALE)), 0) + 1):
        height, width = np.rint(sides / 2**halvings).astype(int).clip(1).tolist()
        picture = resample(picture, (height, width, channels))
        planes = np.moveaxis(picture, 2, 0)
        yield planes, 1 if pixels / 4**halvings <= MOST_PATCHES else 2
        if not halvings:
            yield _measure_texture(planes), 1


def _measure_texture(planes: Bytes) -> Floats:
    """Return the energy of the finest grain in each cell, in which a smooth or a rough spot stands out."""
    rest = [(1, 1 + -size % TEXTURE_CELL) for size in planes.shape[1:]]
    values = np.pad(planes, [(0, 0), *rest], "reflect").astype(np.float32)
    rows = values[:, :-2] + values[:, 1:-1] + values[:, 2:]
    grain = values[:, 1:-1, 1:-1] - (rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]) / 9
    bands = np.square(grain).mean(axis=0).reshape(-1, TEXTURE_CELL, grain.shape[2]).mean(axis=1)
    cells = bands.reshape(len(bands), -1, TEXTURE_CELL).mean(axis=2)
    return np.asarray(30 * np.log(cells[None] + 0.3))  # about the range of bytes, and deaf to their rounding


def _windows(planes: NDArray[Any], stride: int) -> Floats:
    """Return a view of the patch around every so many pixels: (channels, PATCH, PATCH, rows, columns)."""
    padded = np.pad(planes, [(0, 0), *[(PATCH // 2, PATCH // 2)] * 2], "reflect")
    windows = sliding_window_view(padded.astype(np.float32, order="C"), (PATCH, PATCH), (1, 2))
    return windows[:, ::stride, ::stride].transpose(0, 3, 4, 1, 2)


def _flatten(windows: Floats) -> Floats:
    return windows.reshape(len(windows) * PATCH**2, -1)


def _draw_patches(windows: Floats, count: int, rng: np.random.Generator) -> Floats:
    down, across = rng.integers(windows.shape[3:], size=(count, 2)).T
    return _flatten(windows[..., down, across])


def _fit_whitening(sample: Floats) -> tuple[Floats, Floats]:
    """As in Tyler's estimator, strong patches are weighed down, or a few edges would set every direction."""
    weights = np.ones(sample.shape[1], np.float32)
    for _ in range(3):
        centre = np.average(sample, 1, weights, keepdims=True)
        centred = sample - centre
        variances, axes = np.linalg.eigh((centred * weights) @ centred.T / weights.sum())
        variances = variances[-DIRECTIONS:].clip(0)
        noise = 1 + 1e-3 * variances[:-1].mean()  # at least a level of the bytes
        whitening = (axes[:, -DIRECTIONS:] / np.sqrt(variances + noise)).T
        squares = _squares(whitening @ centred)
        median = max(float(np.median(squares)), 0.1)  # where most patches are blank, it is 0
        weights = 1 / (squares + median / 4)
    return centre, np.ascontiguousarray(whitening / median**0.5, np.float32)


def _cluster(by_picture: Sequence[Floats], rng: np.random.Generator) -> Floats:
    """Return the centres of spherical k-means. A point may join a centre or its negative."""
    points = _unit(np.hstack(by_picture).T)
    owners = np.repeat(np.arange(len(by_picture)), [each.shape[1] for each in by_picture])
    centres = points[np.resize(rng.permutation(len(points)), FILTERS)]
    for _ in range(ROUNDS):
        cosines = points @ centres.T
        is_nearest = np.abs(cosines).argmax(axis=1)[:, None] == np.arange(FILTERS)
        centres = _unit(centres + (cosines * is_nearest).T @ points)
    for centre, is_member in zip(centres, is_nearest.T, strict=True):
        if len(set(owners[is_member])) < FEWEST_PICTURES:
            centre[:] = _sum_nearest(centre, points, owners)
    return _unit(centres)


def _sum_nearest(centre: Floats, points: Floats, owners: NDArray[Any]) -> Floats:
    """Return the sum of the nearest point of each of the `FEWEST_PICTURES` pictures that come nearest."""
    cosines = points @ centre
    order = np.argsort(-np.abs(cosines))
    nearest = order[np.sort(np.unique(owners[order], return_index=True)[1])[:FEWEST_PICTURES]]
    return np.asarray(np.sign(cosines[nearest]) @ points[nearest])


def _draw_blobs(channels: int) -> Floats:
    """Return round patches, bright in all channels, and in each one against the others."""
    offsets = np.arange(PATCH) - PATCH // 2
    blobs = np.exp(-np.add.outer(offsets**2, offsets**2).ravel() / (2 * np.square(BLOBS)[:, None]))
    colours = np.vstack([np.ones(channels), *(np.eye(channels) - 1 / channels if channels > 1 else ())])
    return np.kron(colours, blobs).astype(np.float32)


def _squares(columns: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", columns, columns))


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9))
