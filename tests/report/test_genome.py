import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gwaspath.report.genome import GenomeAxis, _spread, draw_drivers
from tests.report.made import findings, gene, pathway, result

HUMAN = {"1": 50_000_000, "2": 40_000_000, "3": 20_000_000, "10": 40_000_000, "X": 30_000_000}
SETS = [pathway("w", 1e-9, gene("TEN", 10, 20, weight=8), gene("TWO", 2, 10, weight=4), without=0.001)]


def test_chromosomes_have_their_real_lengths_only_in_a_known_build():
    known, unknown = (GenomeAxis.of(findings(result(SETS, build=build)).analyses, HUMAN) for build in ("GRCh37", None))
    assert list(known.lengths.items()) == [("2", 40_000_000), ("3", 20_000_000), ("10", 40_000_000)]
    assert list(unknown.lengths.items()) == [("2", 10_020_000), ("10", 20_020_000)]


def test_genes_and_snps_are_drawn_where_they_are():
    found = findings(result(SETS, build="GRCh37"))
    genes, _, snps = draw_drivers(found.hits[0], found.analyses, GenomeAxis.of(found.analyses, HUMAN)).axes
    # Midpoints 80.01 and 10.01 Mb along 100 Mb, with weights 8 and 4.
    assert genes.lines[0].get_xydata() == pytest.approx(np.array([[0.8001, 1], [0.1001, 0.5]]))
    assert snps.collections[0].get_offsets().tolist() == [[20, 5]]


@settings(derandomize=True, max_examples=100)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=10))
def test_labels_never_overlap_or_leave_the_plot(places):
    moved = _spread(np.sort(places), 0.045)
    rounding = 1e-12
    assert (np.diff(moved) > 0.045 - rounding).all()
    assert moved[0] >= 0 and moved[-1] <= 1 + rounding
