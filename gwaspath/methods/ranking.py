"""The last step of every result table: its q-values and its order."""

import numpy as np
import pyarrow as pa

from gwaspath.stats.fdr import q_values

_ORDER = [
    ("p", "ascending"),
    ("z_null", "descending"),
    ("pathway", "ascending"),
    ("method", "ascending"),
    ("gene", "ascending"),
]


def ranked(table: pa.Table, whole: bool = True) -> pa.Table:
    """`table` with `q` after `p`, most significant first.

    Each method is its own family; a shard has no `q`.
    """
    p = table["p"].cast(pa.float64()).to_numpy()
    q = np.full(len(p), np.nan)
    if whole:
        methods = np.array(table["method"].to_pylist() if "method" in table.column_names else [""] * len(p))
        for method in set(methods[~np.isnan(p)]):
            family = (methods == method) & ~np.isnan(p)
            q[family] = q_values(p[family])
    table = table.select([name for name in table.column_names if name != "q"])
    table = table.add_column(table.column_names.index("p") + 1, "q", pa.array(q, mask=np.isnan(q)))
    return table.sort_by([key for key in _ORDER if key[0] in table.column_names])
