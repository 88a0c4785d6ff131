"""The part of `set-test` that needs genotypes: the scan, and the tests on its SNPs."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from gwaspath.compute.runtime import FLOAT32, Runtime
from gwaspath.methods.competitive.magma import precision_bytes
from gwaspath.methods.genes.scan import Scan
from gwaspath.methods.genes.with_ld import WithLd, scanned_columns
from gwaspath.methods.groups import distinct_pathways
from gwaspath.methods.self_contained.artp import surroundings_bytes
from gwaspath.methods.self_contained.tests import BATCH, SetTests, pca_bytes
from gwaspath.methods.set_result import SetResult
from gwaspath.methods.set_test.division import is_divided, share_of
from gwaspath.methods.set_test.tables import EXPLAINED, row
from gwaspath.methods.shards import Shard
from gwaspath.model.catalogue import MAGMA_PROPERTY, METHODS, Method
from gwaspath.model.result import Meta
from gwaspath.model.study import Study, sets_bytes

logger = logging.getLogger(__name__)

# A SNP's place in a pathway, in the sparse lists by pathway and by SNP.
_MEMBER_BYTES = 32


class Scanned:
    """A `shard`'s pass over a study for some `methods`, with so many null `draws` from a `seed`."""

    def __init__(
        self,
        study: Study,
        methods: Sequence[Method],
        draws: int,
        seed: int,
        shard: Shard,
        runtime: Runtime,
        held: int = 0,
    ):
        """`held` is the bytes that a table of properties needs beside what the scan keeps."""
        self._distinct, self._first = distinct_pathways(study), shard.index == 1
        self.share = share_of(study, self._distinct, methods, shard)
        self.scan = Scan(study, study.scores(seed), methods, draws, self.share.focus)
        self._runtime = self._planned(runtime, held)
        self.scan.run(self._runtime)

    def _planned(self, runtime: Runtime, held: int) -> Runtime:
        """With as many threads as fit in memory through every step."""
        scan, share, methods = self.scan, self.share, self.share.focus.methods
        kept, each = held + scan.bytes_kept(), [scan.bytes_per_block()]
        kept += sets_bytes(scan.study.pathways, any(method.compares == "genes" for method in methods))
        if METHODS["artp"] in methods:
            each.append(surroundings_bytes(scan, share.focus.pathways))
        if METHODS["magma"] in methods or MAGMA_PROPERTY in methods:
            kept += precision_bytes(*scan.places)
        each += [pca_bytes(group, scan.source) for group in share.groups]
        if on_snps := [method for method in methods if method.compares == "snps"]:
            compared = share.duplicates if all(map(is_divided, on_snps)) else self._distinct
            kept += sum(
                FLOAT32 * scan.n_replicates + _MEMBER_BYTES * len(duplicates[0].snps) for duplicates in compared
            )
            each.append(2 * FLOAT32 * BATCH * len(scan.study.snps.pos))
        threads = runtime.workers(f"set-test with {scan.n_replicates - 1} draws", kept, max(each))
        return replace(runtime, threads=threads, planned=kept + threads * max(each))

    def genes(self) -> WithLd | None:
        """For the tests that compare genes. None if the covariates explain every one."""
        return WithLd(self.scan, self._runtime) if self.scan.top_eigenvalues.any() else None

    def rows(self, name: str, fisher_cutoff: str, meta: Meta) -> list[Meta]:
        """This shard's rows for a test on SNPs, which may add to `meta`."""
        method, scan = METHODS[name], self.scan
        if method not in self.share.focus.methods:
            return []
        mine = self.share.duplicates if is_divided(method) else self._distinct
        logger.debug("running %s on %d distinct pathways", name, len(mine))
        results = [EXPLAINED] * len(mine)
        if mine and scan.top_eigenvalues.any():
            pathways, names = [each[0] for each in mine], [[w.name for w in each] for each in mine]
            results = method.test(
                SetTests(scan, pathways, names, self.share.groups, fisher_cutoff, self._runtime, meta)
            )
        rows = [
            row(w.name, name, w.sizes, result if scan.top_eigenvalues[w.genes].any() else EXPLAINED)
            for duplicates, result in zip(mine, results, strict=True)
            for w in duplicates
        ]
        untested = (w for w in scan.study.pathways if w.status != "ok" and self._first)
        return rows + [row(w.name, name, w.sizes, SetResult(status=w.status)) for w in untested]

    def columns(self) -> dict[str, np.ndarray | pa.Array]:
        """For `gene_table`."""
        status = np.where(np.isnan(self.scan.z), EXPLAINED.status, "ok")
        return scanned_columns(self.scan) | {"status": status}
