"""Real ARSA expression is one strong locus, seen through every pathway that holds the gene."""

import gzip

import pytest

from gwaspath.inputs.cohort import Cohort
from gwaspath.inputs.load import load_study
from gwaspath.inputs.map_snps import map_snps
from gwaspath.methods.sets.stage import set_test
from gwaspath.methods.spca.fit_null import fit_null
from gwaspath.methods.spca.stage import spca


@pytest.fixture(scope="module")
def study(shared, tmp_path_factory):
    """Only the Reactome pathways that hold ARSA."""
    folder, data = tmp_path_factory.mktemp("arsa"), shared / "data"
    for kind in ("bed", "bim", "fam"):
        packed = (data / f"geno/1kg_eur_chr13-22.{kind}.gz").read_bytes()
        (folder / f"eur.{kind}").write_bytes(gzip.decompress(packed))
    lines = gzip.decompress((data / "gmt/ReactomePathways.gmt.gz").read_bytes()).splitlines()
    (folder / "sets.gmt").write_bytes(b"\n".join(line for line in lines if b"ARSA" in line.split(b"\t")))
    cohort = Cohort([str(folder / "eur")], data / "pheno/geuvadis_expression.txt.gz", "ARSA")
    mapped = map_snps(cohort.bfile, genes=data / "genes/NCBI37.3.gene.loc.gz", gmt=[folder / "sets.gmt"])
    return load_study(mapped, cohort)


@pytest.mark.parametrize("method", ["artp", "spca"])
def test_pathways_with_arsa_name_its_locus_and_are_null_without_it(study, method):
    result = fit_null([spca(study).pathways]) if method == "spca" else set_test(study, methods=[method]).pathways
    rows = [row for row in result.table.to_pylist() if row["status"] == "ok"]
    assert len(rows) == 4
    for row in rows:
        assert row["p"] < 0.05 / 10_000
        place, genes = row["top_locus"].split(" ")
        assert place.startswith("chr22:") and "ARSA" in genes.split(",") and not row["top_locus_mhc"]
        assert row["p_without_top_locus"] > 0.05 / len(rows)  # not significant even among these four tests
