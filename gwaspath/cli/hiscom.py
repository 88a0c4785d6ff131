"""`gwaspath hiscom`."""

from typing import Any

import click

from gwaspath import defaults
from gwaspath.cli import options
from gwaspath.cli.base import Command
from gwaspath.cli.options import COUNT, Number, option

_PENALTY = Number(min=0, min_open=True)

OPTIONS = [
    option("--pcs", type=COUNT, help="Principal components per gene.  [default: 1]"),
    option(
        "--pc-variance",
        type=Number(0, 1, min_open=True),
        help="In place of --pcs: enough components to explain this share of a gene's variance.",
    ),
    option("--lambda-gene", type=_PENALTY, help="The penalty on gene weights.  [default: by CV]"),
    option("--lambda-pathway", type=_PENALTY, help="The penalty on pathway effects.  [default: by CV]"),
    option("--folds", type=click.IntRange(min=2), default=defaults.HISCOM_FOLDS, help="Folds of the CV."),
    option("--draws", type=COUNT, default=defaults.HISCOM_DRAWS, help="Null draws that hiscom takes."),
    option("--condition", metavar="PATHWAY", multiple=True, help="Test what others add to it. Repeatable."),
    option("--stepwise", is_flag=True, help="Select independent pathways, one at a time."),
    option(
        "--stepwise-alpha",
        type=options.OPEN_FRACTION,
        default=defaults.STEPWISE_ALPHA,
        help="The family-wise level at which --stepwise stops.",
    ),
]


def keywords(values: options.Values) -> options.Values:
    """The stage's keywords."""
    if values["pcs"] is not None and values["pc_variance"] is not None:
        raise click.UsageError("give --pcs or --pc-variance, not both")
    return options.take(values, OPTIONS)


@click.command(
    "hiscom",
    cls=Command,
    params=[
        options.MAP,
        *options.COHORT,
        *OPTIONS,
        options.SEED,
        *options.RESOURCES,
        options.OUT,
        options.GENES_OUT,
        options.SCORES_OUT,
    ],
)
def command(**values: Any) -> None:
    """Test all pathways jointly by HisCoM-PCA.

    MAP comes from map-snps; - is standard input.

    \b
    Example:
      gwaspath hiscom map.parquet --bfile study --pheno pheno.tsv --pheno-name BT \\
        --covar covar.tsv --stepwise -o hiscom.tsv
    """
    from gwaspath.methods.hiscom.stage import hiscom

    settings, scores_out = keywords(values), values["scores_out"]
    found = hiscom(
        options.study_from(values),
        **settings,
        seed=values["seed"],
        scores=scores_out is not None,
        runtime=options.runtime_from(values),
    )
    options.write_tables(found.pathways, values["out"], (found.genes, values["genes_out"]), (found.scores, scores_out))
