"""Files as users really have them give exactly the study that clean files give."""

import gzip
import logging
import shutil

import numpy as np
import pytest

from tests.reference.small_cohort import SYMBOLS, dropped, numbers, small_cohort, write_plink, write_rows

SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n \t\n")).encode(),
    "trailing tabs": lambda text: text.replace("\n", "\t\t\n").encode(),
    "a trailing tab on one line": lambda text: text.replace("\n", "\t\n", 1).encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize("source", ["genes.loc", "genes.gtf", "genes.annot", "pairs.txt"])
def test_every_text_input_however_saved(cohort, source, save):
    pairs = [[row["snp"], row["gene"]] for row in cohort.map().table.to_pylist()]
    write_rows(cohort / "pairs.txt", pairs)
    write_rows(cohort / "genes.annot", [[gene, "1:1:2", snp] for snp, gene in pairs])
    gtf = [[c, "x", "gene", a, b, ".", s, ".", f'gene_id "{name}";'] for _, c, a, b, s, name in cohort.genes]
    write_rows(cohort / "genes.gtf", gtf)
    lists = {
        "keep": write_rows(cohort / "keep", [row[:2] for row in cohort.fam[:55]], " "),
        "remove": write_rows(cohort / "remove", [row[:2] for row in cohort.fam[:3]]),
        "extract": write_rows(cohort / "extract", [row[1:2] for row in cohort.bim[2:-8]]),
        "exclude": write_rows(cohort / "exclude", [row[1:2] for row in cohort.bim[4:6]]),
    }
    names = write_rows(cohort / "names", [row[:1] for row in cohort.sets[::2]])
    expected = numbers(cohort.study(cohort.map(pathways=names), **lists))
    assert len(expected["samples"]) == 52 and len(expected["pathways"]) == 2

    for path in cohort.folder.iterdir():
        if path.suffix != ".bed":
            path.write_bytes(save(path.read_text()))
    genes = {"genes" if source in ("genes.loc", "genes.gtf") else "annot": cohort / source}
    assert numbers(cohort.study(cohort.map(pathways=names, **genes), **lists)) == expected


def test_no_break_spaces_match_spaces_but_a_set_keeps_its_own_name(cohort):
    write_rows(cohort / "study.bim", cohort.bim, "\u00a0")
    write_rows(cohort / "sets.gmt", [["a\u00a0b", "", "FTO\u200b", "GCK\u00a0"], ["\ufeffc", "", "FTO", "IL6"]])
    result = cohort.map(pathways=write_rows(cohort / "names", [["a b"], ["c"]]))
    assert result.meta["coverage"] == {"a\u00a0b": [2, 2, 2], "c": [2, 2, 2]}


def test_fam_with_a_header_or_an_id_that_looks_like_a_comment(cohort):
    cohort.fam[3][0] = "#1"
    options = {"pheno": None, "pheno_name": None, "covar": None}
    expected = numbers(cohort.write().study(**options))
    assert len(expected["samples"]) == 61
    write_rows(cohort / "study.fam", [["#FID", "IID", "PAT", "MAT", "SEX", "PHENO1"], *cohort.fam])
    assert numbers(cohort.study(**options)) == expected


def test_gzipped_bim_and_fam_under_their_own_names(cohort, clean):
    for name in ("study.bim", "study.fam"):
        (cohort / f"{name}.gz").write_bytes(gzip.compress((cohort / name).read_bytes()))
        (cohort / name).unlink()
    assert numbers(cohort.study()) == clean


def quoted(rows):
    return [[f'"{cell}"' for cell in row] for row in rows]


def numbered(rows, heading):
    return [heading + rows[0], *([i, *row] for i, row in enumerate(rows[1:], 1))]


TABLES = {
    "spaces": (lambda rows: rows, " "),
    "aligned": (lambda rows: [[f"{cell!s:>9}" for cell in row] for row in rows], " "),
    "spaces and tabs": (lambda rows: [[f"{row[0]} {row[1]}", *row[2:]] for row in rows], "\t"),
    "commas": (lambda rows: rows, ","),
    "commas and spaces": (lambda rows: rows, ", "),
    "semicolons": (lambda rows: rows, ";"),
    "decimal commas": (lambda rows: [[str(cell).replace(".", ",") for cell in row] for row in rows], ";"),
    "quoted csv": (quoted, ","),
    "quoted tsv": (quoted, "\t"),
    "R write.table": (lambda rows: quoted(numbered(rows, [])), " "),
    "R write.csv": (lambda rows: quoted(numbered(rows, [""])), ","),
    "pandas index": (lambda rows: numbered(rows, [""]), "\t"),
    "empty rows": (lambda rows: [*rows[:5], [""] * 5, *rows[5:], [""] * 5], ","),
    "a title and a comment": (lambda rows: [["Visit 2"], ["# by the clinic"], *rows], ","),
    "Excel's hint": (lambda rows: [["sep=;"], *rows], ";"),
    "#FID": (lambda rows: [["#FID", *rows[0][1:]], *rows[1:]], "\t"),
    "lower case": (lambda rows: [[name.lower() for name in rows[0]], *rows[1:]], "\t"),
    "IID": (lambda rows: [row[1:] for row in rows], "\t"),
    "#IID": (lambda rows: [["#IID", *rows[0][2:]], *(row[1:] for row in rows[1:])], "\t"),
    "IDs last": (lambda rows: [[*row[2:], row[1], row[0]] for row in rows], "\t"),
    "rows reversed": (lambda rows: [rows[0], *rows[:0:-1]], "\t"),
    "ungenotyped samples": (lambda rows: [*rows, ["F0", "other", *rows[1][2:]]], "\t"),
}


@pytest.mark.parametrize(("change", "separator"), TABLES.values(), ids=TABLES)
def test_tables_from_spreadsheets_and_r(cohort, change, separator):
    expected = numbers(cohort.study(pheno_name="QT"))
    write_rows(cohort / "pheno.tsv", change(cohort.pheno), separator)
    write_rows(cohort / "covar.tsv", change(cohort.covar), separator)
    assert numbers(cohort.study(pheno_name="QT")) == expected


@pytest.mark.parametrize("first", [0, 1], ids=["FID IID", "IID"])
def test_tables_without_a_header(cohort, clean, first):
    write_rows(cohort / "pheno.tsv", [row[first:3] for row in cohort.pheno[1:]], " ")
    write_rows(cohort / "covar.tsv", [row[first:] for row in cohort.covar[1:]], " ")
    study = cohort.study(pheno_name=None)
    assert numbers(study) == clean
    assert study.samples.covariate_names == ["COVAR1", "COVAR2", "COVAR3=south", "COVAR3=west"]


def test_iid_only_list(cohort):
    both = write_rows(cohort / "both", [row[:2] for row in cohort.fam[:40]])
    alone = write_rows(cohort / "alone", [row[1:2] for row in cohort.fam[:40]])
    expected = numbers(cohort.study(keep=both))
    assert len(expected["samples"]) == 40
    assert numbers(cohort.study(keep=alone)) == expected


def test_categories_with_spaces_and_accents(cohort, clean):
    names = {"north": "a côte", "south": "b far south", "west": "c west"}
    sites = [names[site] for site in cohort.column(cohort.covar, "SITE")]
    sites[0] = "a co\u0302te"
    cohort.set_column(cohort.covar, "SITE", sites)
    assert numbers(cohort.write().study()) == clean


def test_positions_in_exponent_notation(cohort, clean):
    for row in cohort.bim:
        row[3] = f"{row[3]:.1e}".replace(".0e", "e")
    for row in cohort.genes:
        row[2] = f"{row[2]:.1e}"
    assert "1e+05" in [row[3] for row in cohort.bim]
    assert numbers(cohort.write().study()) == clean


def test_zero_one_trait_and_the_logged_coding(cohort, clean, caplog):
    caplog.set_level(logging.INFO)
    cohort.study()
    assert "(1 = control, 2 = case, 0 = missing): 30 cases and 31 controls" in caplog.text
    cohort.set_column(cohort.pheno, "BT", [value - 1 for value in cohort.column(cohort.pheno, "BT")])
    assert numbers(cohort.write().study()) == clean
    assert "(0 = control, 1 = case): 30 cases and 31 controls" in caplog.text


def test_trait_from_the_fam(cohort, clean):
    assert numbers(cohort.study(pheno=None, pheno_name=None)) == clean
    assert numbers(cohort.study(pheno=cohort / "study.fam", pheno_name=None)) == clean


def test_missing_codes_and_absent_samples_equal_a_smaller_cohort(cohort, tmp_path):
    smaller = small_cohort(tmp_path / "smaller")
    smaller.fam, smaller.dosages = smaller.fam[11:], smaller.dosages[:, 11:]
    for row, code in zip(cohort.pheno[1:], ["-9", "NA", "nan", ".", "", "0", "-9.0"], strict=False):
        row[2] = code
    cohort.covar[8][2], cohort.covar[9][4] = -9, "NA"
    del cohort.covar[10], cohort.pheno[11]
    study = cohort.write().study()
    assert numbers(study) == numbers(smaller.write().study())
    assert dropped(study.meta, "samples") == {
        "not in --pheno": 1,
        "trait BT is missing": 7,
        "not in --covar": 1,
        "covariate AGE is missing": 1,
        "covariate SITE is missing": 1,
    }


@pytest.mark.parametrize("name", [".", "same", "NA"])
def test_variant_ids_that_repeat(cohort, clean, name):
    for row in cohort.bim:
        row[1] = name
    assert numbers(cohort.write().study()) == clean


@pytest.mark.parametrize("change", [lambda r: [r[0], r[1], *r[3:]], lambda r: [*r[:2], -0.5, *r[3:]]])
def test_bim_without_or_with_negative_centimorgans(cohort, clean, change):
    write_rows(cohort / "study.bim", map(change, cohort.bim), "  ")
    assert numbers(cohort.study()) == clean


def split_by_chromosome(cohort, pattern="chr#"):
    rng = np.random.default_rng(2)
    for chrom in (1, 2, 10):
        rows = [i for i, row in enumerate(cohort.bim) if row[0] == chrom]
        order = rng.permutation(len(cohort.fam))
        prefix = cohort / pattern.replace("#", str(chrom))
        prefix.parent.mkdir(exist_ok=True)
        bim, fam = [cohort.bim[i] for i in rows], [cohort.fam[i] for i in order]
        write_plink(prefix, cohort.dosages[rows][:, order], bim, fam)


@pytest.mark.parametrize("pattern", ["chr#", "c#.v2", "chr#/part[#]"])
def test_one_fileset_per_chromosome_with_samples_in_other_orders(cohort, clean, pattern):
    split_by_chromosome(cohort, pattern)
    named = [str(cohort / pattern.replace("#", chrom)) for chrom in ("10", "1", "2")]
    assert numbers(cohort.study(bfile=[str(cohort / pattern)])) == clean
    assert numbers(cohort.study(bfile=named, pheno=None, pheno_name=None)) == clean
    assert cohort.map(named).table.equals(cohort.map().table)


def test_filesets_with_different_samples_use_those_in_all(cohort):
    split_by_chromosome(cohort)
    write_plink(cohort / "chr2", cohort.dosages[30:60, 4:], cohort.bim[30:60], cohort.fam[4:])
    study = cohort.study(bfile=[str(cohort / "chr#")])
    gone = write_rows(cohort / "gone", [row[:2] for row in cohort.fam[:4]])
    assert numbers(study) == numbers(cohort.study(remove=gone))
    assert dropped(study.meta, "samples")["not in every fileset"] == 4


@pytest.mark.parametrize("spelling", ["chr{}", "Chr{}", "{:02}", "chr{:02}"])
@pytest.mark.parametrize("side", ["bim", "genes"])
def test_chromosome_spelled_otherwise_on_one_side(cohort, clean, side, spelling):
    column = 0 if side == "bim" else 1
    for row in getattr(cohort, side):
        row[column] = spelling.format(row[column])
    assert numbers(cohort.write().study()) == clean


MEMBERS = {
    "Entrez": lambda gene: 101 + SYMBOLS.index(gene) if gene in SYMBOLS else 999,
    "capitals": str.upper,
    "lower case": str.lower,
    "weights": lambda gene: f"{gene},1.0",
    "quotes": lambda gene: f'"{gene}"',
    "listed twice": lambda gene: f"{gene}\t{101 + SYMBOLS.index(gene) if gene in SYMBOLS else gene}",
}


@pytest.mark.parametrize("spell", MEMBERS.values(), ids=MEMBERS)
def test_gene_set_members_under_other_identifiers(cohort, clean, spell):
    expected = cohort.map().meta["coverage"]
    cohort.sets = [[*row[:2], *map(spell, row[2:])] for row in cohort.sets]
    study = cohort.write().study()
    assert numbers(study) == clean
    assert study.meta["coverage"] == expected


def test_gene_sets_reordered_repeated_undescribed_and_in_two_files(cohort, clean):
    first = write_rows(cohort / "a.gmt", [[row[0], "", *row[:1:-1]] for row in cohort.sets[:0:-1]])
    second = write_rows(cohort / "b.gmt", [*cohort.sets[:2], cohort.sets[0]])
    assert numbers(cohort.study(cohort.map(gmt=[first, second]))) == clean


@pytest.mark.parametrize("suffix", ["", ".bed", ".bim", ".fam"])
def test_awkward_prefix_in_a_read_only_folder(cohort, clean, suffix):
    folder = cohort / "my data (v2) #1"
    folder.mkdir()
    for kind in ("bed", "bim", "fam"):
        shutil.copy(cohort / f"study.{kind}", folder / f"x[1].{kind}")
        (folder / f"x1.{kind}").write_text("what a glob would open")
    before = sorted(folder.iterdir())
    folder.chmod(0o555)
    try:
        assert numbers(cohort.study(bfile=[f"{folder}/x[1]{suffix}"])) == clean
        assert sorted(folder.iterdir()) == before
    finally:
        folder.chmod(0o755)


def test_alleles_swapped_and_rows_shuffled_with_ties_of_frequency_and_position(tmp_path):
    cohort = small_cohort(tmp_path, samples=60)
    rng = np.random.default_rng(3)
    for row in range(1, 6):
        cohort.dosages[row] = rng.permutation(np.repeat([0, 1, 2], 20))
        cohort.bim[row][1:4] = ".", 0, 20_000
    before = cohort.write().study()
    expected = numbers(before)

    swapped = rng.random(len(cohort.bim)) < 0.5
    swapped[1:4] = True
    for row in np.flatnonzero(swapped):
        cohort.bim[row][4:] = "G", "A"
        cohort.dosages[row] = np.where(cohort.dosages[row] < 0, -1, 2 - cohort.dosages[row])
    snps, samples = rng.permutation(len(cohort.bim)), rng.permutation(len(cohort.fam))
    cohort.dosages = cohort.dosages[snps][:, samples]
    cohort.bim, cohort.fam = [cohort.bim[i] for i in snps], [cohort.fam[i] for i in samples]
    cohort.genes.reverse()
    after = cohort.write().study()
    assert numbers(after) == expected
    assert set(after.snps.a1) == {"A", "G"}
    assert (after.snps.a1_sign == np.where(after.snps.a1 == "A", 1, -1) * before.snps.a1_sign).all()


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_trait_and_covariates_in_other_units_keep_the_same_model(cohort, scale):
    before = cohort.study(pheno_name="QT").samples
    for table, name in ((cohort.pheno, "QT"), (cohort.covar, "BMI")):
        cohort.set_column(table, name, [scale * (value + 1000) for value in cohort.column(table, name)])
    after = cohort.write().study(pheno_name="QT").samples
    assert after.covariate_names == before.covariate_names
    # Only the rounding of a float64 product separates them.
    np.testing.assert_allclose(after.trait, scale * (before.trait + 1000), rtol=1e-14)
    np.testing.assert_allclose(after.covariates[:, 1], scale * (before.covariates[:, 1] + 1000), rtol=1e-14)
