"""Small results with chosen p-values and drivers, laid out as the stages lay them out."""

import pyarrow as pa

from gwaspath.methods.ranking import ranked
from gwaspath.report.findings import findings_of
from gwaspath.result import Result


def gene(name, chrom, mb, weight=6.0):
    start = round(mb * 1e6)
    return {"gene": name, "chrom": str(chrom), "start": start, "end": start + 20_000, "weight": weight}


def pathway(name, p, *genes, without=None, mhc=False):
    """A row and its drivers. The first of `genes` is the top locus, if `without` says it was taken away."""
    row = {"pathway": name, "n_genes": 2 + len(name), "p": p, "p_source": "tail", "status": "ok"}
    row |= {"top_locus": None, "p_without_top_locus": without, "top_locus_mhc": mhc}
    drivers = {"genes": list(genes)} if genes else None
    if genes and without:
        top = genes[0]
        row["top_locus"] = f"chr{top['chrom']}:{top['start']}-{top['end']} {top['gene']}"
        snp = {"snp": f"rs-{top['gene']}", "gene": top["gene"], "chrom": top["chrom"], "pos": top["start"]}
        drivers["snps"] = [snp | {"a1": "A", "loading": 1.0, "z": -5.0}]
    return row, drivers


def nulls(count):
    """Pathways with evenly spaced p-values, none of them small."""
    return [pathway(f"null {i}", 0.2 + 0.79 * i / count) for i in range(count)]


def result(pathways, method="artp", trait="BT", **meta):
    rows = [row | {"method": method} for row, _ in pathways]
    drivers = {row["pathway"]: drivers for row, drivers in pathways if drivers}
    about = {"kind": "set-test", "drivers": drivers, "trait": {"name": trait, "covariates": []}}
    return Result(ranked(pa.Table.from_pylist(rows)), about | meta)


def findings(*results, fdr=0.05):
    (only,) = findings_of(results, fdr)
    return only
