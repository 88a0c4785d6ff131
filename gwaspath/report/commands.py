"""The shell commands that reproduce a report, rebuilt from the parameters in its results."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from gwaspath.report.analyses import Analysis
from gwaspath.result import Meta

# The commands write here, so that they replace none of the files that they are meant to check.
FOLDER = "rerun"
_TESTING_STAGES = ("spca", "hiscom", "set-test")
_RENAMED = {"methods": "method"}
_COMMA_SEPARATED = {"categorical", "covar_name", "methods", "missing_code", "sumstats_columns", "window"}
# Switches that are on unless their --no- flag is given.
_ON_BY_DEFAULT = {"check_build"}
_LINE_WIDTH = 100


def _word(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _options(parameters: Meta) -> Iterator[list[str]]:
    """Each option's words. Defaults are spelled out, because a later version may change them."""
    for key, value in parameters.items():
        name = _RENAMED.get(key, key).replace("_", "-")
        if value is None:
            continue
        if isinstance(value, bool):
            if value != (key in _ON_BY_DEFAULT):
                yield [f"--{name}" if value else f"--no-{name}"]
            continue
        words = [_word(each) for each in (value if isinstance(value, list) else [value])]
        for word in [",".join(words)] if key in _COMMA_SEPARATED and words else words:
            yield [f"--{name}", word]


def _command(parts: Sequence[Sequence[str]]) -> str:
    """The parts, quoted for a POSIX shell and folded between parts."""
    lines = ["gwaspath"]
    for text in map(shlex.join, parts):
        if len(lines[-1]) + len(text) >= _LINE_WIDTH:
            lines.append("   ")
        lines[-1] += f" {text}"
    return " \\\n".join(lines)


class _Script:
    """Commands in order, each written once however many analyses need it."""

    def __init__(self) -> None:
        self.commands = [f"mkdir -p {FOLDER}"]
        self.outputs: dict[tuple[str, str], str] = {}

    def add(self, stage: str, source: str | None, parameters: Meta) -> str:
        """Add a stage, unless it is there already, and return the file that it writes."""
        parts = [[stage, *([source] if source else [])], *_options(parameters)]
        key = (stage, repr(parts))
        if key not in self.outputs:
            earlier = sum(name == stage for name, _ in self.outputs)
            self.outputs[key] = f"{FOLDER}/{stage}{f'-{earlier + 1}' if earlier else ''}.parquet"
            self.commands.append(_command([*parts, ["-o", self.outputs[key]]]))
        return self.outputs[key]


def _testing_stage(analysis: Analysis) -> str | None:
    return next((stage for stage in _TESTING_STAGES if analysis.parameters(stage)), None)


def reproducible(analysis: Analysis) -> bool:
    """Whether the analysis recorded how it was made. A filter can remove any line of a TSV's metadata."""
    stages = analysis.parameters("map-snps") and analysis.parameters("cohort") and _testing_stage(analysis)
    return bool(stages) and {"kind", "software", "seed", "counts", "trait"} <= analysis.meta.keys()


def commands(analyses: Sequence[Analysis], report_parameters: Meta) -> str:
    """A shell script that redoes the reproducible analyses and their report; empty if there are none."""
    script = _Script()
    finished = []
    for analysis in filter(reproducible, analyses):
        stage = _testing_stage(analysis) or ""
        mapped = script.add("map-snps", None, analysis.parameters("map-snps"))
        options = analysis.parameters("cohort") | analysis.parameters(stage) | {"seed": analysis.meta["seed"]}
        output = script.add(stage, mapped, options)
        finished.append(script.add("fit-null", output, {}) if stage == "spca" else output)
    if not finished:
        return ""
    inputs = [[path] for path in dict.fromkeys(finished)]
    last = _command([["report"], *inputs, *_options(report_parameters), ["-o", f"{FOLDER}/report.html"]])
    return "\n".join([*script.commands, last])
