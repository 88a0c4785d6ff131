"""`gwaspath fit-null`."""

from pathlib import Path

import click

from gwaspath.cli import options
from gwaspath.cli.base import INPUT, Command


@click.command("fit-null", cls=Command, params=[options.OUT])
@click.argument("results", type=INPUT, nargs=-1, required=True)
def command(results: tuple[Path, ...], out: Path | None) -> None:
    """Turn spca's draws into p-values and FDR.

    RESULTS is the output of spca, or every one of its shards; - is standard input.

    \b
    Examples:
      gwaspath fit-null spca.parquet -o spca.tsv
      gwaspath fit-null shards/spca-*.parquet -o spca.tsv
    """
    from gwaspath.methods.spca.fit_null import fit_null

    options.write_tables(fit_null([options.result_from(path) for path in results]), out)
