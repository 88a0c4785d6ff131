"""The command line. Commands import their stage only when they run, so that `--help` is instant."""

import atexit
import gc
import os
import signal
import sys

import click

from gwaspath import __version__
from gwaspath.cli import completion, fit_null, hiscom, map_snps, report, run, set_test, simulate, spca, task

# Threads come from --threads alone: float32 products differ with the number of BLAS threads, and an idle
# pool spins on every core of a shared node. Arrow sizes its own pool from the first of these.
_POOL_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_YOUNG_OBJECTS = 100_000
# glibc's M_TRIM_THRESHOLD and M_MMAP_THRESHOLD in bytes, and M_ARENA_MAX: what one thread frees then serves them all.
_HEAP_SETTINGS = {-1: 2**27, -3: 2**25, -8: 1}


class _WithoutPandas:
    """An import hook. Arrow loads pandas if it can, which takes half a second, and no command needs it."""

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of an analysis, not of the alphabet."""
        return list(self.commands)


@click.group(
    "gwaspath",
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 100},
    commands=[
        module.command
        for module in (run, map_snps, spca, fit_null, hiscom, set_test, report, simulate, completion, task)
    ],
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def cli() -> None:
    """Calibrated pathway analysis of GWAS genotypes or summary statistics.

    \b
    Example, every stage into one folder:
      gwaspath run --sumstats height.tsv.gz --out-dir results
      gwaspath run --bfile study --genes genes.loc --gmt sets.gmt --out-dir results

    \b
    Or one stage at a time:
      gwaspath map-snps --bfile study --genes genes.loc --gmt sets.gmt |
        gwaspath spca - --bfile study | gwaspath fit-null - | gwaspath report -

    Exit codes: 0 done, 1 bad input or a failed fit, 2 wrong usage.
    """
    _keep_freed_memory()


def _keep_freed_memory() -> None:
    """By default a freed array goes back to the system, and the next one pays for each of its pages again."""
    import ctypes

    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for setting in _HEAP_SETTINGS.items():
            mallopt(*setting)


def main() -> None:
    """Set up the process, before NumPy loads, and run a command."""
    os.environ.update(dict.fromkeys(_POOL_VARIABLES, "1"))
    sys.meta_path.insert(0, _WithoutPandas())
    # Imports make a million lasting objects, which the collector would otherwise walk again and again, and at exit.
    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(gc.freeze)
    for number in (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")):
        # An exception, unlike the default action, removes unfinished files. Under nohup SIGHUP stays ignored.
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        cli(prog_name="gwaspath")
    except SystemExit as ending:
        if ending.code:
            # Python flushes stdout as it exits, which would fail again on a full disk or block on a pipe.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        raise
