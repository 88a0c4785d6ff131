"""The top SNPs at each threshold, without sorting them all."""

import numpy as np

from gwaspath.compute.jit import kernel

# SNPs are ranked a band of |z| at a time, since most searches end among the first few in a hundred.
_EDGES = np.array([np.inf, 2.3, 1.7, 1.2, 0.6, -1], np.float32)
_BANDS = len(_EDGES) - 1
# A band's bins reach this far. Larger values share the first.
_FARTHEST = np.float32(8)


@kernel()
def rank_space(m: int) -> tuple:
    """What `begin_ranks` and `rank_band` work in, for m SNPs."""
    marks = np.zeros(-(-m // 8), np.uint64)  # a byte for each SNP, so that eight can be passed over at once
    picked, bins, ends = np.empty(m + 1, np.uint32), np.empty(m, np.uint32), np.empty(m + 2, np.uint32)
    return np.empty(m, np.float32), marks.view(np.uint8), marks, picked, bins, ends


@kernel(error_model="numpy", allocates=False)
def begin_ranks(scores: np.ndarray, sd: np.ndarray, space: tuple) -> None:
    """Put a replicate's |z| in `space`."""
    z = space[0]
    for i in range(len(z)):
        size = abs(scores[i] / sd[i])
        z[i] = size if size > 0 else np.float32(0)


@kernel(error_model="numpy", allocates=False)
def rank_band(band: int, ranked: int, sizes: np.ndarray, space: tuple, order: np.ndarray) -> int:
    """Add the SNPs of the next `band` to the first `ranked` of `order` (m,), and return how many it then has.

    For each of the rising `sizes` up to that, it starts with that many top SNPs: by |z|, and then by position. It is
    a counting sort, finished only in bins where a threshold falls.
    """
    z, marks, eights, picked, bins, ends = space
    high, low, found, top = _EDGES[band], _EDGES[band + 1], np.uint64(0), np.float32(0)
    for i in range(len(z)):
        marks[i] = (z[i] > low) & (z[i] <= high)
    for word in range(len(eights)):
        if eights[word]:
            for i in range(8 * word, 8 * word + 8):
                picked[found] = i
                found += marks[np.uint64(i)]
    count, order = np.int64(found), order[ranked:]
    for i in range(count):
        top = max(top, z[picked[i]])
    top = min(top, _FARTHEST)
    scale = np.float32(count) / (top - max(low, np.float32(0)) + np.float32(1e-6))
    for j in range(count + 2):
        ends[j] = 0
    for i in range(count):
        bins[i] = np.int32(max(top - z[picked[i]], np.float32(0)) * scale)
        ends[bins[i]] += np.uint32(1)
    total = np.uint32(0)
    for j in range(count + 2):
        ends[j], total = total, np.uint32(total + ends[j])
    for i in range(count):
        at = ends[bins[i]]
        order[at], ends[bins[i]] = picked[i], at + np.uint32(1)
    done = np.int64(0)
    for size in sizes:
        if not done < size - ranked < count:
            continue
        own = np.int32(max(top - z[order[size - ranked - 1]], np.float32(0)) * scale)
        first, done = np.int64(ends[own - 1]) if own else np.int64(0), np.int64(ends[own])
        for i in range(first + 1, done):
            snp, j = order[np.uint64(i)], i
            while j > first and z[order[np.uint64(j - 1)]] < z[snp]:
                order[np.uint64(j)] = order[np.uint64(j - 1)]
                j -= 1
            order[np.uint64(j)] = snp
    return ranked + int(count)


@kernel()
def ranking(scores: np.ndarray, sd: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The whole `order` (B, m) of `rank_band`, for each replicate in `scores` (B, m)."""
    orders, space = np.empty(scores.shape, np.uint32), rank_space(len(sd))
    for b in range(len(scores)):
        begin_ranks(scores[b], sd, space)
        ranked = 0
        for band in range(_BANDS):
            ranked = rank_band(band, ranked, sizes, space, orders[b])
    return orders
