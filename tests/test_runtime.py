import os

import pytest

from gwaspath.runtime import GB, MB, default_memory


@pytest.mark.parametrize(
    ("per_node", "per_cpu", "expected"),
    [
        ("", "", 4 * GB),
        ("3000", "", 3000 * MB),
        ("", "1000", 2000 * MB),
        ("64000", "1000", 2000 * MB),
        ("0", "1000", 2000 * MB),
        ("0", "", os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")),
    ],
)
def test_slurm_s_memory(monkeypatch, per_node, per_cpu, expected):
    for name, value in {"MEM_PER_NODE": per_node, "MEM_PER_CPU": per_cpu, "CPUS_PER_TASK": "2"}.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert default_memory() == expected
