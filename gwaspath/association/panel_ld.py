"""A panel's tapered LD: as a matrix, and as normal draws that have exactly that covariance."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from gwaspath.stats.taper import Taper

_CHUNK = 256
_USUAL_DRAWS = 2048
# A lead SNP adds z^2 / n to the variance of its neighbours' conditional z, if their LD comes from n people. Those to
# which it adds more than this are not tested given it. A panel also differs from the study in ways that its size
# does not cure, so n counts up to a limit.
_TOLERATED, _MOST_TRUSTED = 0.1, 1000

Rows = np.ndarray | slice


def swamped(z: np.ndarray, kept: np.ndarray, n_panel: int) -> np.ndarray:
    """Whether errors in LD would pass for a second signal, beside leads with `z` whose LD is `kept` by that share."""
    return np.square(z * kept) > _TOLERATED * min(n_panel, _MOST_TRUSTED)


def covariance_blocks(rows: np.ndarray, taper: Taper) -> Iterator[tuple[Rows, Rows, np.ndarray]]:
    """The tapered inner products of `rows` (k, n): each block that is not zero, or its mirror image, and its place."""
    runs = taper.runs()
    for (window, here), (following, there) in zip(runs, [*runs[1:], (-1, slice(0))], strict=True):
        own, weights = rows[here], taper.weights[:, here]
        yield here, here, (own @ own.T) * (weights.T @ weights)
        if following == window + 1:
            yield here, there, (own @ rows[there].T) * np.outer(weights[1], taper.weights[0, there])


class Noise:
    """Standard normal vectors over a panel's n people, one for each window and replicate.

    Fresh ones would take billions of numbers. Window w takes vector w + b of one sequence for replicate b, with its
    own random signs. Within a replicate the windows are then exactly independent, and between replicates they are
    as alike as two unrelated SNPs are. Safe to share between threads.
    """

    def __init__(self, n: int, n_windows: int, seed: int, keep: int = 0) -> None:
        self._n, self._n_windows, self._seed, self._keep = n, n_windows, seed, max(keep, _USUAL_DRAWS)
        self._sequence: np.ndarray | None = None
        self._lock = threading.Lock()

    def _made(self, first: int, stop: int) -> np.ndarray:
        chunks = range(first // _CHUNK, -(-stop // _CHUNK))
        made = np.empty((len(chunks), _CHUNK, self._n), np.float32)
        for chunk, own in zip(chunks, made, strict=True):
            np.random.default_rng([self._seed, 2, chunk]).standard_normal(dtype=np.float32, out=own)
        return made.reshape(-1, self._n)[first % _CHUNK :][: stop - first]

    @property
    def _kept(self) -> np.ndarray:
        # It can take half of the memory, so threads that ask at once must not each make it.
        with self._lock:
            if self._sequence is None:
                self._sequence = self._made(0, self._keep + self._n_windows + 1)
        return self._sequence

    def _signs(self, count: int, *key: int) -> np.ndarray:
        return np.random.default_rng([self._seed, *key]).integers(2, size=(count, self._n), dtype=np.int8) * 2 - 1

    @cached_property
    def _window_signs(self) -> np.ndarray:
        return self._signs(self._n_windows, 3).astype(np.float32)

    def _drawn(self, rows: np.ndarray, taper: Taper, count: int, noise_of: Callable[[int], np.ndarray]) -> np.ndarray:
        drawn = np.zeros((len(rows), count), np.float32)
        for window, here in taper.runs():
            for side, weights in enumerate(taper.weights[:, here]):
                drawn[here] += (rows[here] * weights[:, None] * self._window_signs[window + side]) @ noise_of(
                    window + side
                ).T
        return drawn

    def draws(self, rows: np.ndarray, taper: Taper, start: int, stop: int) -> np.ndarray:
        """Null scores (k, stop - start) of `rows` (k, n), for those replicates."""
        count, end = stop - start, stop + self._n_windows
        sequence = self._kept[start:] if end <= len(self._kept) else self._made(start, end)
        return self._drawn(rows, taper, count, lambda window: sequence[window : window + count])

    def private(self, rows: np.ndarray, taper: Taper, keys: Sequence[int], count: int) -> np.ndarray:
        """Null scores (k, len(keys) * count) that belong to each key alone, by signs of its own."""
        signs = np.array([self._signs(count, 4, key) for key in keys], np.float32).reshape(-1, self._n)
        picks = np.add.outer([key % (_USUAL_DRAWS // 2) for key in keys], np.arange(count)).ravel() % _USUAL_DRAWS
        return self._drawn(rows, taper, len(signs), lambda window: self._kept[window + picks] * signs)
