"""However a map is laid out, stored, cut into batches or filtered, the study is what its rows say."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from gwaspath.errors import InputError
from gwaspath.inputs.mapping import placement, snp_map
from gwaspath.inputs.mapping import stage as map_snps
from gwaspath.inputs.mapping import table as map_table
from gwaspath.inputs.mapping.ranges import distinct_pairs
from gwaspath.inputs.near_copies import every_snp
from gwaspath.io.results import map_file
from gwaspath.io.results.batches import Batches
from gwaspath.io.results.formats import read_result, write_result
from gwaspath.model.result import Result
from tests.reference.small_cohort import numbers, small_cohort


@pytest.fixture
def cohort(tmp_path):
    cohort = small_cohort(tmp_path)
    cohort.sets += [[f"C{i}", "", "IL6"] for i in range(15)]
    return cohort.write()


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(map_table, "BATCH_ROWS", 11)
    monkeypatch.setattr(snp_map, "BATCH_ROWS", 7)
    monkeypatch.setattr(map_file, "LARGE_BYTES", 0)
    monkeypatch.setattr(map_file, "_BLOCK_BYTES", 200)


def edited(study):
    return any(entry["role"] == "map" for entry in study.meta["inputs"])


@pytest.mark.parametrize("name", ["map.parquet", "map.tsv", "map.tsv.gz"])
@pytest.mark.parametrize("compact", [False, True])
def test_every_form_gives_one_study(cohort, request, name, compact):
    expected = numbers(cohort.study())
    request.getfixturevalue("small_batches")
    made = cohort.map(compact=compact)
    write_result(made, cohort / name)
    stored = map_file.read_map(cohort / name)
    assert isinstance(stored.table, Batches) and stored.meta == made.meta
    for form in (made, cohort.map(compact=compact, lazy=True), stored, read_result(cohort / name)):
        study = cohort.study(form)
        assert numbers(study) == expected and not edited(study)
        assert [gene.id for gene in study.genes] == [str(101 + i) for i in range(9)]


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize(("ending", "case"), [("\r", str), ("\n", str.upper), ("\r\n", str.title)])
def test_line_endings_and_the_header_s_case_change_nothing(cohort, small_batches, bare, ending, case):
    write_result(cohort.map(), path := cohort / "map.tsv", bare)
    lines = [case(line) if line.startswith("pathway\t") else line for line in path.read_text().split("\n")]
    path.write_bytes(ending.join(lines).encode())
    assert numbers(cohort.study(map_file.read_map(path))) == numbers(cohort.study())


def test_compact_rows_join_to_the_full_ones(cohort):
    rows = cohort.map(compact=True).table.to_pylist()
    joined = [
        snp | {"pathway": member["pathway"]}
        for member in rows
        for snp in rows
        if member["pathway"] and snp["snp"] and snp["gene"] == member["gene"]
    ]
    assert joined == [row for row in cohort.map().table.to_pylist() if row["pathway"] and row["snp"]]


def test_a_compact_map_describes_a_gene_only_beside_its_snps(cohort):
    table = cohort.map(compact=True).table
    assert table.filter(table["snp"].is_null())["gene"].drop_null()
    for name in ("gene_id", *map_table.GENE_COLUMNS):
        assert table[name].is_valid() == table["snp"].is_valid(), name
    assert cohort.study(cohort.map(compact=True)).meta["annotation"] == cohort.study().meta["annotation"]
    places = [
        [(gene.name, gene.id, gene.chrom, gene.start, gene.end, gene.annotations) for gene in cohort.study(made).genes]
        for made in (cohort.map(), cohort.map(compact=True))
    ]
    assert places[0] == places[1]


@pytest.mark.parametrize("compact", [False, True])
def test_a_map_stores_its_positions_as_differences(cohort, compact):
    write_result(cohort.map(compact=compact, lazy=True), path := cohort / "map.parquet")
    assert read_result(path) == cohort.map(compact=compact)
    group = pq.read_metadata(path).row_group(0)
    columns = map(group.column, range(group.num_columns))
    assert [each.path_in_schema for each in columns if "DELTA_BINARY_PACKED" in each.encodings] == ["pos", "bim_row"]


def test_only_a_map_past_the_limit_of_rows_is_compact(cohort, monkeypatch):
    full = cohort.map()
    monkeypatch.setattr(map_snps, "MAX_FULL_ROWS", full.table.num_rows)
    assert cohort.map() == full
    monkeypatch.setattr(map_snps, "MAX_FULL_ROWS", full.table.num_rows - 1)
    assert cohort.map() == cohort.map(compact=True) != full


def test_too_many_pairs_of_a_gene_and_a_snp(cohort, monkeypatch):
    monkeypatch.setattr(placement, "MAX_PAIRS", 10)
    with pytest.raises(InputError, match=r"limit of 10: .*--window"):
        cohort.map()


@pytest.mark.parametrize("seed", range(4))
def test_filtered_and_shuffled_rows_mean_what_they_say(cohort, small_batches, seed):
    rng, made = np.random.default_rng(seed), cohort.map()
    table = made.table.take(rng.permutation(made.table.num_rows)[:60] if seed % 2 else np.arange(seed, 80, 2))
    study = cohort.study(Result(table, made.meta))
    rows = [row for row in table.to_pylist() if row["snp"] in study.snps.id]
    for gene in study.genes:
        assert set(study.snps.id[gene.snps]) == {row["snp"] for row in rows if row["gene"] == gene.name}
    for pathway in study.pathways:
        own = [row for row in rows if row["pathway"] == pathway.name]
        assert sorted(study.snps.id[pathway.snps]) == sorted({row["snp"] for row in own})
        assert {study.genes[gene].name for gene in pathway.genes} == {row["gene"] for row in own}
    assert edited(study)


def test_one_filter_on_genes_suits_both_layouts(cohort):
    studies = []
    for compact in (False, True):
        made = cohort.map(compact=compact)
        kept = pc.invert(pc.is_in(made.table["gene"], pa.array(["BRCA2", "FTO"])))
        studies.append(numbers(cohort.study(Result(made.table.filter(kept), made.meta))))
    assert studies[0] == studies[1] != numbers(cohort.study())


@pytest.mark.parametrize(("column", "lacking"), [("pathway", "SNPs"), ("snp", "pathways")])
def test_a_filter_that_takes_half_of_a_compact_map(cohort, column, lacking):
    made = cohort.map(compact=True)
    with pytest.raises(InputError, match=f"no {lacking}. In a compact map"):
        cohort.study(Result(made.table.filter(pc.not_equal(made.table[column], "x")), made.meta))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-30], "cut off"),
        (lambda text: text + text, "several results"),
        (lambda text: text.replace("\t10000\t", "\tten\t"), "cannot read .*map.tsv"),
    ],
)
def test_damaged_map_that_is_left_in_its_file(cohort, small_batches, damage, message):
    write_result(cohort.map(), cohort / "map.tsv")
    (cohort / "map.tsv").write_text(damage((cohort / "map.tsv").read_text()))
    with pytest.raises(InputError, match=message):
        cohort.study(map_file.read_map(cohort / "map.tsv"))


def test_no_number_of_snps_stops_the_loading(cohort):
    cohort.bim += [[1, f"x{i}", 0, 15_001 + i, "A", "G"] for i in range(20_001)]
    cohort.dosages = np.vstack([cohort.dosages, np.tile(np.arange(61) % 3 % 2, (20_001, 1))])
    with every_snp():
        study = cohort.write().study()
    assert len(study.genes[0].snps) > 20_000 and study.pathways[0].status == "ok"


def test_a_set_that_the_map_left_out_keeps_its_number_of_genes(cohort):
    sizes = {pathway.name: pathway.sizes for pathway in cohort.study(cohort.map(max_genes=3)).pathways}
    assert sizes["BETA"] == {"n_genes": 4, "n_snps": None}
    assert sizes["C0"]["n_genes"] == 1


def test_variants_without_an_id_are_named_by_place_and_alleles(cohort):
    expected = numbers(cohort.study())
    for row in cohort.bim[:2] + cohort.bim[13:15]:
        row[1] = "."
    made = cohort.write().map()
    assert made.table["snp"][:3].to_pylist() == ["1:10000:A:G", "1:20000:A:G", "rs103"]
    assert "1:140000:A:G" in next(e for e in made.meta["dropped"] if e["reason"] == "in no gene")["examples"]
    with_dots = made.table.set_column(2, "snp", pc.replace_substring_regex(made.table["snp"], ".*:.*", "."))
    for table in (made.table, with_dots):
        assert numbers(cohort.study(Result(table, made.meta))) == expected
    cohort.bim[2][1] = "."
    with pytest.raises(InputError, match="another fileset"):
        cohort.write().study(made)


def test_ranges_equal_a_set_of_their_elements():
    rng = np.random.default_rng(0)
    for _ in range(50):
        group, first, sizes = rng.integers(0, [[4], [30], [8]], (3, 12))
        expected = sorted({(g, f + i) for g, f, size in zip(group, first, sizes, strict=True) for i in range(size)})
        assert list(zip(*distinct_pairs(group, first, sizes), strict=True)) == expected
