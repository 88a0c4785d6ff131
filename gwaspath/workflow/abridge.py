"""A run's table of hiscom's genes, which with thousands of pathways would be a third of its folder."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gwaspath import defaults
from gwaspath.model.result import Result


def abridged(genes: Result, pathways: Result) -> Result:
    """A long table of `genes` cut to the rows of the best `pathways` and the selected ones, and one of each other gene.

    A gene's test is the same in all of its rows, so none is lost. Both tables are best first, and the order is kept.
    """
    table = genes.table
    if table.num_rows <= defaults.MOST_HISCOM_GENE_ROWS:
        return genes
    tested = pathways.table.filter(pathways.table["p"].is_valid())
    best = np.arange(tested.num_rows) < defaults.WHOLE_HISCOM_PATHWAYS
    selected = np.asarray(tested["step"].is_valid()) if "step" in tested.column_names else False
    whole = tested["pathway"].filter(pa.array(best | selected)).combine_chunks()
    kept = np.array(pc.is_in(table["pathway"], whole))
    gene = np.asarray(table["gene"].combine_chunks().dictionary_encode().indices)
    by_effect = np.argsort(-np.asarray(table["effect"]), kind="stable")
    largest = by_effect[np.unique(gene[by_effect], return_index=True)[1]]
    kept[largest[~np.isin(gene[largest], gene[kept])]] = True
    if kept.all():
        return genes
    record = {
        "rows": table.num_rows,
        "whole_pathways": whole.to_pylist(),
        "note": "a gene in none of whole_pathways has only the row of its largest effect, and all other rows are "
        "left out. run --no-compact and hiscom --genes-out write every row",
    }
    return Result(table.filter(pa.array(kept)), genes.meta | {"abridged": record})
