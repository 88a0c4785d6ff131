"""The matrix products that a job cannot avoid, and the rate at which this machine does them."""

import time
from collections import defaultdict
from functools import reduce
from operator import or_

import numpy as np

from gwaspath import read_result
from gwaspath.runtime import serial_blas


@serial_blas()
def product_rate():
    """Floating-point operations a second in one thread's float32 product: the best of five."""
    size = 3000
    matrix = np.random.default_rng(0).random((size, size), np.float32)
    other, best = matrix.copy(), np.inf
    for _ in range(5):
        start = time.process_time()
        matrix @ other
        best = min(best, time.process_time() - start)
    return 2 * size**3 / best


def members(map_path, result_path, column="bim_row"):
    """Pathway -> its set of `column` values, for the pathways that `result_path` tested."""
    table = read_result(map_path).table.select(["pathway", "snp", column]).to_pydict()
    sets = defaultdict(set)
    for pathway, snp, value in zip(table["pathway"], table["snp"], table[column], strict=True):
        if pathway and snp:
            sets[pathway].add(value)
    rows = read_result(result_path).table.select(["pathway", "status"]).to_pylist()
    return {row["pathway"]: sets[row["pathway"]] for row in rows if row["status"] == "ok"}


def shared_pairs(sets):
    """The number of unordered pairs, a member with itself included, that lie together in some set."""
    masks = [sum(1 << item for item in items) for items in sets]
    homes = defaultdict(list)
    for index, items in enumerate(sets):
        for item in items:
            homes[item].append(index)
    partners = {home: reduce(or_, (masks[i] for i in home)).bit_count() for home in set(map(tuple, homes.values()))}
    return (sum(partners[tuple(home)] for home in homes.values()) + len(homes)) // 2


def operations(map_path, result_path):
    """Operations in the products with the samples: every score once, and for spca every LD entry once."""
    result = read_result(result_path)
    counts, options, kind = result.meta["counts"], result.meta["parameters"], result.meta["kind"]
    if kind == "set-test":
        products = counts["snps"] * (1 + options[kind]["max_draws"])
    elif kind == "hiscom":
        genes = set().union(*members(map_path, result_path, "gene").values())
        products = len(genes) * (1 + options[kind]["draws"])
    else:
        sets, draws = members(map_path, result_path), defaultdict(int)
        for row in result.table.select(["pathway", "n_draws"]).to_pylist():
            for snp in sets.get(row["pathway"], ()):
                draws[snp] = max(draws[snp], 1 + row["n_draws"])
        products = sum(draws.values()) + shared_pairs(list(sets.values()))
    return 2 * counts["samples"] * products
