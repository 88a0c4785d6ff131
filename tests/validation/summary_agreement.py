"""Summary statistics from `plink2 --glm` against the genotypes: `python -m tests.validation.summary_agreement`."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from gwaspath import Cohort, load_study, map_snps
from gwaspath.defaults import DEFAULT_SET_METHODS
from tests.benchmarks.workloads import make_cohort
from tests.validation.generated import p_values
from tests.validation.harness import publish, replicates, rng_for, table
from tests.validation.public import has_public_data

METHODS = ("spca", "hiscom", *DEFAULT_SET_METHODS)
TRAITS = {"kare": "QT", "wtccc": "BT"}


def agreement(preset):
    seed, trait = rng_for("summary agreement").integers(2, 1000), TRAITS[preset]
    with tempfile.TemporaryDirectory() as name:
        folder = make_cohort(Path(os.environ["GWASPATH_SHARED"]), preset, Path(name), ["--seed", str(seed)])
        glm = f"plink2 --bfile cohort --pheno pheno.tsv --pheno-name {trait} --covar covar.tsv --glm hide-covar"
        subprocess.run([*glm.split(), "--threads", "1", "--silent", "--memory", "2000"], cwd=folder, check=True)
        people = Cohort([str(folder / "cohort")], folder / "pheno.tsv", trait, folder / "covar.tsv")
        mapped = map_snps(people.bfile, genes=folder / "genes.loc", gmt=[folder / "sets.gmt"])
        study = load_study(mapped, people)
        summary = load_study(mapped, Cohort(people.bfile, sumstats=next(folder.glob("plink2.*.glm.*"))))
        first, second, summarised = (p_values(s, METHODS, seed=i) for i, s in enumerate((study, study, summary), 1))

    def correlation(one, other):
        both = np.isfinite(one + other)
        return f"{spearmanr(one[both], other[both])[0]:.3f}"

    return [
        [f"{preset}, {trait}", f"`{m}`", *(correlation(first[m], p[m]) for p in (second, summarised))] for m in METHODS
    ]


def main():
    if has_public_data("the comparison of summary statistics with genotypes"):
        rows = [row for rows in replicates(agreement, TRAITS) for row in rows]
        publish("summary-agreement", table(["Cohort", "Method", "Genotypes, another seed", "Summary statistics"], rows))


if __name__ == "__main__":
    main()
