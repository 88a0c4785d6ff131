import numpy as np
from pandas_plink import read_plink

from gwaspath.io.genotypes.bed_writer import write_fileset


def test_pandas_plink_reads_back_what_was_written(tmp_path):
    dosages = np.random.default_rng(0).integers(-1, 3, (5, 7))
    bim = [(1, f"rs{i}", 0, i + 1, "A", "G") for i in range(5)]
    fam = [(f"f{i}", f"i{i}", 0, 0, 1, -9) for i in range(7)]
    write_fileset(tmp_path / "a.b", [dosages[:2], dosages[2:]], bim, fam)
    snps, samples, second_allele = read_plink(str(tmp_path / "a.b"), verbose=False)
    assert (list(snps.snp), list(samples.iid)) == ([row[1] for row in bim], [row[1] for row in fam])
    assert np.array_equal(np.nan_to_num(2 - second_allele.compute(), nan=-1), dosages)
