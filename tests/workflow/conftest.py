import gzip

import pytest


@pytest.fixture(scope="session")
def unsigned(small_summary, tmp_path_factory):
    """The small summary statistics, cut down to IDs and p-values."""
    with gzip.open(small_summary / "sumstats.tsv.gz", "rt") as file:
        lines = [line.split() for line in file]
    wanted = [lines[0].index(name) for name in ("rsid", "p_value")]
    path = tmp_path_factory.mktemp("unsigned") / "p only.txt"
    path.write_text("".join("\t".join(line[i] for i in wanted) + "\n" for line in lines))
    return path
