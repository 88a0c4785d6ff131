"""What the mixed model costs in power, beside the right PCs: `python -m tests.validation.confounding_power`."""

import dataclasses
import logging
import tempfile
from pathlib import Path

import numpy as np

from gwaspath.simulate.traits import causal_snps, covariate_part, genetic_part, liability
from tests.cohorts import with_trait
from tests.validation.confounded import thousand_genomes_files
from tests.validation.confounding import METHODS, p_values
from tests.validation.harness import publish, replicates, rng_for, table
from tests.validation.public import has_public_data
from tests.validation.scenarios import thousand_genomes

BATCHES, TRAITS = 4, 15
PLANTED, CAUSAL_GENES, SHARE, OTHERS = 3, 8, 0.04, 27
LEVELS = (0.05, 0.001)


def one_batch(batch):
    """The planted pathways' p, as (traits, the default and then the PCs, methods, planted)."""
    logging.getLogger("gwaspath").setLevel(logging.ERROR)
    rng, (base, groups, pcs), found = rng_for("confounding-power", batch), thousand_genomes(), []
    testable = [pathway for pathway in base.pathways if pathway.status == "ok"]
    candidates = [pathway for pathway in testable if 15 <= len(pathway.genes) <= 60]
    with tempfile.TemporaryDirectory() as folder:
        files = thousand_genomes_files(Path(folder))
        for _ in range(TRAITS):
            planted = [candidates[i] for i in rng.choice(len(candidates), PLANTED, replace=False)]
            parts = [covariate_part(rng.normal(size=4)[groups, None], 0.1)]
            for pathway in planted:
                causal = causal_snps([base.genes[g].snps for g in pathway.genes], CAUSAL_GENES, rng)
                parts.append(genetic_part(base.genotypes.centred(np.array(causal)[:, 1]), SHARE, rng))
            trait, seed = liability(len(groups), rng, *parts), int(rng.integers(2**31))
            names = {each.name for each in planted} | {testable[i].name for i in rng.choice(len(testable), OTHERS)}
            default = files.study(trait)
            default = dataclasses.replace(default, pathways=[each for each in default.pathways if each.name in names])
            both = [p_values(study, seed) for study in (default, with_trait(default, trait, False, pcs))]
            found.append([[[p[method].get(each.name, 1) for each in planted] for method in METHODS] for p in both])
    return np.array(found)


def main():
    if not has_public_data("confounding_power"):
        return
    p, rows = np.concatenate(replicates(one_batch, range(BATCHES))), []
    resamples = rng_for("confounding-power").integers(len(p), size=(2000, len(p)))
    for m, method in enumerate(METHODS):
        for level in LEVELS:
            hits = (p[:, :, m] <= level).mean(axis=2)
            (default, adjusted), again = hits.mean(axis=0), hits[resamples].mean(axis=1)
            low, high = np.quantile(again[:, 0] / np.maximum(again[:, 1], 1e-9), [0.025, 0.975])
            ratio = f"{default / adjusted:.2f} ({low:.2f}-{high:.2f})"
            rows.append([method, level, f"{default:.3f}", f"{adjusted:.3f}", ratio])
    publish("confounding-power", table(["Method", "Level", "Default, no PCs", "Ten PCs", "Ratio"], rows))


if __name__ == "__main__":
    main()
