"""A short form of the type I error study, and checks of the harness."""

import numpy as np
import pytest

from tests.validation import confounding, harness
from tests.validation.calibration import null_p_values


def assert_nominal(p_by_trait, method):
    for level in (0.05, 0.25):
        share, low, high = harness.rate(p_by_trait, level)
        # Twice the 95% interval, since there are dozens of such checks.
        assert share - 2 * (share - low) < level < share + 2 * (high - share), (method, level)


@pytest.mark.parametrize("scenario", ["5-percent-cases", "30-covariates", "matched-pairs"])
def test_null_traits_are_rejected_at_the_nominal_rate(scenario):
    found = null_p_values(scenario, cohorts=1, traits=16, set_test_traits=6, run=map)
    for method in confounding.METHODS:
        assert_nominal([trait[:, 0] for trait in found[method]], method)


@pytest.mark.parametrize("scenario", ["litters", "entered-twice", "uneven-variance", "failing-calls"])
def test_so_they_are_in_confounded_cohorts(scenario):
    found = confounding.one_cohort(scenario, traits=6, n=500, cohort=0)
    for method in confounding.METHODS:
        assert_nominal([p[method] for p, _, _ in found], method)
    # So few traits would not show a rate of 10%, so the correction itself is checked too.
    _, metas, plain = zip(*found, strict=True)
    if scenario == "failing-calls":
        assert all(any("missingness" in entry["reason"] for entry in meta["dropped"]) for meta in metas)
    else:
        expected = ("plain", ["GROUP"]) if scenario == "uneven-variance" else ("mixed", [])
        assert all((meta["confounding"]["model"], meta["confounding"]["variance"]) == expected for meta in metas)
        assert np.mean([meta["inflation"]["mean_chi2"] for meta in metas]) < np.mean(plain) - 0.03


def test_the_interval_widens_when_a_traits_pathways_agree():
    p = np.random.default_rng(0).random((400, 50))
    independent, copied = harness.rate(p, 0.05), harness.rate(np.repeat(p[:, :1], 50, axis=1), 0.05)
    assert independent[2] - independent[1] == pytest.approx(2 * 1.96 * np.sqrt(0.0475 / 20_000), rel=0.15)
    assert copied[2] - copied[1] == pytest.approx(2 * 1.96 * np.sqrt(0.0475 / 400), rel=0.35)


def test_publishing_replaces_only_its_own_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(harness, "DOCS", tmp_path)
    page = tmp_path / "validation.md"
    page.write_text("before\n<!-- a -->\n<!-- /a -->\nafter\n")
    for rows in ([["x", 1], ["y", 2]], [["x", 3]]):
        harness.publish("a", harness.table(["k", "v"], rows), merge=True)
    expected = harness.table(["k", "v"], [["x", 3], ["y", 2]])
    assert page.read_text() == f"before\n<!-- a -->\n{expected}\n<!-- /a -->\nafter\n"
