"""`p_without_top_locus`: null when one locus is the whole signal, and still small when there are many.

The second part runs on the `wtccc` workload, so it needs GWASPATH_SHARED.
"""

import logging
import os
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np

from gwaspath.inputs.cohort import Cohort
from gwaspath.inputs.load import load_study
from gwaspath.inputs.map_snps import map_snps
from gwaspath.methods.sets.stage import set_test
from gwaspath.methods.spca.fit_null import fit_null
from gwaspath.methods.spca.stage import spca
from gwaspath.simulate.genome import random_genome
from gwaspath.simulate.genotypes import SyntheticPopulation
from gwaspath.simulate.traits import dichotomised, genetic_part, liability
from tests.benchmarks.workloads import make_cohort
from tests.cohorts import make_study, with_trait
from tests.validation.harness import ONE_THREAD, publish, rate, replicates, rng_for, shown, table

SAMPLES, SNPS, GENES = 1000, 2000, 200
TRAITS, DRAWS = 400, 500
METHODS = ("spca", "artp")
# The share of variance that the causal SNP explains, whether it was typed, and the share of cases.
SCENARIOS = {
    "3% of the variance": (0.03, True, None),
    "30% of the variance, SNP not typed": (0.3, False, None),
    "15% of the liability, 30% cases": (0.15, True, 0.3),
}
# Three pathways are too few for a Gumbel fit, which is not used here.
logging.getLogger(fit_null.__module__).setLevel(logging.ERROR)
PLANTED = {"0 or 1": range(2), "2 to 5": range(2, 6), "6 or more": range(6, 1000)}


def analysed(study, runtime=None, **options):
    """Each method's rows."""
    supervised = fit_null([spca(study, runtime=runtime, **options).pathways])
    adaptive = set_test(study, methods=["artp"], runtime=runtime, **options).pathways
    return {"spca": supervised.table.to_pylist(), "artp": adaptive.table.to_pylist()}


@cache
def cohort():
    rng = rng_for("loci")
    genome = random_genome(SNPS, GENES, rng)
    return genome, SyntheticPopulation(SAMPLES, rng).next_snps(genome.chrom, genome.pos)


def one_locus(scenario, number):
    """Each method's p without the top locus, for three pathways with the causal gene; NaN unless promising.

    The pathways also hold none, two and eight of its neighbours, and 4, 12 and 25 random genes.
    """
    (share, typed, cases), (genome, dosages) = SCENARIOS[scenario], cohort()
    rng, gene_snps = rng_for("loci", scenario, number), genome.gene_snps(5000)
    common = [snps[dosages[snps].mean(1) > 0.1] for snps in gene_snps]
    gene = rng.choice([g for g in range(4, GENES - 4) if len(common[g]) > 1])
    causal = rng.choice(common[gene])
    trait = liability(SAMPLES, rng, genetic_part(dosages[[causal]], share, rng))
    if not typed:
        gene_snps = [snps[snps != causal] for snps in gene_snps]
    sets = [
        [*range(gene - side, gene + side + 1), *rng.choice(GENES, others, replace=False)]
        for side, others in ((0, 4), (1, 12), (4, 25))
    ]
    # Genes in no pathway play no part in these two methods.
    used = np.unique(np.concatenate(sets))
    sets = [np.searchsorted(used, members) for members in sets]
    study = make_study(dosages, genome.chrom, genome.pos, [gene_snps[g] for g in used], sets)
    study = with_trait(study, dichotomised(trait, cases) if cases else trait, bool(cases))
    results = analysed(study, ONE_THREAD, max_draws=DRAWS, seed=number)
    return {m: np.array([row["p_without_top_locus"] for row in rows], float) for m, rows in results.items()}


def one_locus_table():
    rows = []
    for scenario in SCENARIOS:
        traits = replicates(partial(one_locus, scenario), range(TRAITS))
        for method in METHODS:
            p = [trait[method] for trait in traits]
            rows.append([scenario, f"`{method}`", np.count_nonzero(~np.isnan(p)), shown(rate(p, 0.05))])
    header = ["One causal SNP", "Method", "Pathways with p <= 0.05", "Share with `p_without_top_locus` <= 0.05"]
    return f"{TRAITS} traits per scenario, each with three pathways that hold the causal gene.\n\n" + table(
        header, rows
    )


def workload_table(folder):
    files = {"genes": folder / "genes.loc", "gmt": [folder / "sets.gmt"]}
    people = Cohort([str(folder / "cohort")], folder / "pheno.tsv", "BT", folder / "covar.tsv")
    study = load_study(map_snps(people.bfile, **files), people)
    planted = {line.split("\t")[1] for line in (folder / "planted.tsv").read_text().splitlines()[1:]}
    listed = (line.split("\t") for line in (folder / "sets.gmt").read_text(encoding="utf-8").splitlines())
    counts = {name: len(planted.intersection(genes)) for name, _, *genes in listed}
    rows = []
    for method, results in analysed(study).items():
        hits = [row for row in results if row["status"] == "ok" and row["p"] < 0.005]
        survivors = [
            [row["p_without_top_locus"] < 0.05 for row in hits if counts[row["pathway"]] in span]
            for span in PLANTED.values()
        ]
        rows.append([f"`{method}`", *(f"{sum(each)} of {len(each)}" for each in survivors)])
    return table(["Method", *(f"{name} planted genes" for name in PLANTED)], rows)


def main():
    publish("loci", one_locus_table())
    if not os.environ.get("GWASPATH_SHARED"):
        print("Set GWASPATH_SHARED to run the part on the wtccc workload.")
        return
    seed = str(rng_for("loci", "workload").integers(2, 1000))
    with tempfile.TemporaryDirectory() as folder:
        cohort = make_cohort(Path(os.environ["GWASPATH_SHARED"]), "wtccc", Path(folder), ["--seed", seed])
        caption = f"Hits at p < 0.005 on the `wtccc` workload (seed {seed}) with `p_without_top_locus` < 0.05."
        publish("loci-workload", f"{caption}\n\n{workload_table(cohort)}")


if __name__ == "__main__":
    main()
