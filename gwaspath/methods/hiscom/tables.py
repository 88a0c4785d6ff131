"""HisCoM's result tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gwaspath.defaults import PROMISING
from gwaspath.methods.hiscom.draws import Tests
from gwaspath.methods.hiscom.inference import gene_effects
from gwaspath.methods.hiscom.model import Model
from gwaspath.methods.loci import driver_genes
from gwaspath.methods.ranking import ranked
from gwaspath.model.result import Meta
from gwaspath.model.study import Pathway, Study

_PATHWAY_FIELDS = [
    ("pathway", pa.string()),
    *((name, pa.int64()) for name in ("n_genes", "n_snps", "n_pcs")),
    *((name, pa.float64()) for name in ("beta", "stat", "z_null", "p", "p_fwer")),
    ("p_source", pa.string()),
]
_STEP_FIELDS = [("step", pa.int64()), ("p_step", pa.float64())]
_GENE_SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("pathway", "gene")),
        *((name, pa.int64()) for name in ("n_snps", "n_pcs")),
        *((name, pa.float64()) for name in ("weight", "effect", "z_null", "p")),
        ("p_source", pa.string()),
        ("p_error", pa.float64()),
    ]
)


@dataclass(frozen=True)
class Fitted:
    """A model's reported fit and its tests."""

    model: Model
    effects: np.ndarray  # (P,) w * beta
    beta: np.ndarray  # (K,)
    tests: Tests

    def genes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each gene row's index into `Study.genes` and |w * beta| (G,), and where each pathway's begin."""
        starts, blocks = self.model.gene_starts, self.model.blocks
        genes = self.model.pcs.gene[blocks.pcs[starts[:-1]]]
        return genes, gene_effects(self.effects, starts[:-1]), np.searchsorted(starts, blocks.starts)


def pathway_table(
    study: Study, found: Fitted | None, known: Sequence[Pathway], entered: Mapping[str, float] | None
) -> pa.Table:
    """A row for every pathway. `entered` is the outcome of stepwise selection, if that was asked for."""
    rows: dict[str, Meta] = {
        pathway.name: {
            "pathway": pathway.name,
            **pathway.sizes,
            "status": pathway.status if pathway.status != "ok" else _why_untested(known),
        }
        for pathway in study.pathways
    }
    for pathway in known:
        rows[pathway.name]["status"] = "conditioned on"
    if found:
        tested = found.tests.pathways
        for k, duplicates in enumerate(found.model.duplicates):
            for pathway in duplicates:
                rows[pathway.name] |= {
                    "n_pcs": len(found.model.members[k]),
                    "beta": float(found.beta[k]),
                    "stat": float(found.tests.stat[k]),
                    "z_null": None if np.isnan(tested.z_null[k]) else tested.z_null[k],
                    "p": tested.estimates[k].p,
                    "p_fwer": found.tests.p_fwer[k],
                    "p_source": tested.estimates[k].source,
                    "p_error": tested.estimates[k].error,
                    "status": "ok",
                }
    for step, (name, p) in enumerate((entered or {}).items(), 1):
        rows[name] |= {"step": step, "p_step": p}
    fields = [
        *_PATHWAY_FIELDS,
        *(_STEP_FIELDS if entered is not None else ()),
        ("status", pa.string()),
        ("p_error", pa.float64()),
    ]
    return ranked(pa.Table.from_pylist(list(rows.values()), pa.schema(fields)))


def _why_untested(known: Sequence[Pathway]) -> str:
    return "explained by the conditioned pathways" if known else "explained by the covariates"


def gene_table(study: Study, found: Fitted | None) -> pa.Table:
    """A row for every gene of every tested pathway. A gene has one test, which counts once in `q`."""
    if not found:
        return ranked(_GENE_SCHEMA.empty_table())
    genes, effects, bounds = found.genes()
    sizes, tested = np.diff(bounds), found.tests.genes
    beta, gene = np.repeat(found.beta, sizes), np.unique(genes, return_inverse=True)[1]
    distinct = pa.table(
        [
            pa.nulls(len(genes), pa.string()),
            pa.array([gene.name for gene in study.genes], pa.string()).take(genes),
            np.array([len(gene.snps) for gene in study.genes])[genes],
            np.diff(found.model.gene_starts),
            pa.array(effects / np.where(beta > 0, beta, np.nan), from_pandas=True),
            effects,
            pa.array(tested.z_null[gene], from_pandas=True),
            tested.p[gene],
            pa.array([each.source for each in tested.estimates]).take(gene),
            pa.array([each.error for each in tested.estimates], pa.float64()).take(gene),
        ],
        schema=_GENE_SCHEMA,
    )
    names, fits = zip(
        *((each.name, k) for k, duplicates in enumerate(found.model.duplicates) for each in duplicates), strict=True
    )
    table = distinct.take(np.concatenate([np.arange(bounds[k], bounds[k + 1]) for k in fits]))
    pathway = pa.array(names, pa.string()).take(np.repeat(np.arange(len(fits)), sizes[list(fits)]))
    table = ranked(table.set_column(0, "pathway", pathway), whole=False)
    once = ranked(distinct.take(np.unique(genes, return_index=True)[1]))
    q = once["q"].take(pc.index_in(table["gene"], once["gene"].combine_chunks()))
    return table.set_column(table.column_names.index("q"), "q", q)


def drivers(study: Study, found: Fitted) -> Meta:
    """The metadata's strongest genes of each promising pathway."""
    genes, effects, bounds = found.genes()
    listed: Meta = {}
    for k in np.flatnonzero(found.tests.pathways.p <= PROMISING):
        own = slice(bounds[k], bounds[k + 1])
        entry = {"genes": driver_genes(study, genes[own], effects[own]), "snps": []}
        listed |= {pathway.name: entry for pathway in found.model.duplicates[k]}
    return dict(sorted(listed.items()))


def components(found: Fitted) -> dict[str, np.ndarray]:
    """Each tested pathway's component f = Xw (N,), by name."""
    model = found.model
    scores: dict[str, np.ndarray] = {}
    for k, own in enumerate(np.split(found.effects, model.blocks.starts[1:-1])):
        component = model.pcs.per_person(model.members[k], own) / (found.beta[k] or 1)
        scores |= {pathway.name: component for pathway in model.duplicates[k]}
    return dict(sorted(scores.items()))
