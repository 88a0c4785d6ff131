"""The cohorts, and the files that the yardstick and the extra jobs need."""

import subprocess
import sys
from collections import defaultdict

from gwaspath import read_result


def _generated(script, kind, folder, options):
    if not (folder / "finished").exists():
        subprocess.run([sys.executable, script, kind, folder, *options], check=True)
        (folder / "finished").touch()
    return folder


def make_cohort(shared, preset, folder, options):
    """Write a cohort with the workload generator, unless an earlier run finished it."""
    return _generated(shared / "tools/make_workload.py", preset, folder, options)


def make_summary(shared, architecture, folder, options):
    """The same with the generator of summary statistics."""
    return _generated(shared / "tools/make_sumstats.py", architecture, folder, options)


def members(map_path, result_path):
    """Pathway -> its set of SNPs, for the pathways that `result_path` tested."""
    table = read_result(map_path).table.select(["pathway", "snp"]).to_pydict()
    sets = defaultdict(set)
    for pathway, snp in zip(table["pathway"], table["snp"], strict=True):
        if pathway and snp:
            sets[pathway].add(snp)
    rows = read_result(result_path).table.select(["pathway", "status"]).to_pylist()
    return {row["pathway"]: sets[row["pathway"]] for row in rows if row["status"] == "ok"}


def write_plink_sets(folder):
    """plink.set and plink.snps: the pathways that gwaspath tested, and their SNPs."""
    sets = members(folder / "map.parquet", folder / "spca.tsv")
    blocks = ("\n".join([name, *sorted(snps), "END\n\n"]) for name, snps in sets.items())
    (folder / "plink.set").write_text("".join(blocks))
    (folder / "plink.snps").write_text("\n".join(sorted(set().union(*sets.values()))) + "\n")
