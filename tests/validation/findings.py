"""Does `set-test --stepwise` select the planted pathways, and no others, in fresh examples?"""

import csv
import tempfile
from pathlib import Path

import numpy as np

from gwaspath import Cohort, load_study, map_snps, set_test, simulate_cohort
from tests.validation.harness import ONE_THREAD, publish, replicates, rng_for, table

EXAMPLES, TRAITS = 20, ("BT", "QT", "BT0", "QT0")


def selected(folder, traits=TRAITS):
    """The planted pathways of a folder like the example, and each trait's findings."""
    cohort = [str(folder / "cohort")]
    mapped = map_snps(cohort, genes=folder / "genes.loc", gmt=[folder / "sets.gmt"])
    with (folder / "planted.tsv").open() as lines:
        planted = {row["pathway"] for row in csv.DictReader(lines, delimiter="\t")}
    findings = {}
    for trait in traits:
        files = Cohort(cohort, pheno=folder / "pheno.tsv", pheno_name=trait, covar=folder / "covar.tsv")
        result = set_test(load_study(mapped, files), methods=["competitive"], stepwise=True, runtime=ONE_THREAD)
        findings[trait] = result.pathways.meta["selection"]["findings"]
    return planted, findings


def counts(number):
    """For each trait: whether the findings are exactly right, and how many are planted, stand for one, or neither."""
    with tempfile.TemporaryDirectory() as folder:
        simulate_cohort(folder, seed=int(rng_for("findings", number).integers(2**31)), runtime=ONE_THREAD)
        planted, by_trait = selected(Path(folder))
    rows = []
    for trait, findings in by_trait.items():
        true, names = set() if trait.endswith("0") else planted, {found["pathway"] for found in findings}
        stand_ins = sum(f["pathway"] not in true and not true.isdisjoint(f["alternatives"]) for f in findings)
        rows.append([names == true, len(true), len(names & true), stand_ins, len(names - true) - stand_ins])
    return rows


def main():
    totals = np.sum(replicates(counts, range(EXAMPLES)), axis=0)
    header = [
        "Trait",
        "Examples exactly right",
        "Planted",
        "Found",
        "Other findings with a planted alternative",
        "False",
    ]
    rows = [[f"`{trait}`", *row] for trait, row in zip(TRAITS, totals, strict=True)]
    publish("findings", f"{EXAMPLES} fresh examples from `simulate cohort`.\n\n" + table(header, rows))


if __name__ == "__main__":
    main()
