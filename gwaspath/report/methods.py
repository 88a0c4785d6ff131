"""A methods paragraph that states the parameters which the results record."""

from collections.abc import Iterator
from pathlib import PurePath

from gwaspath.catalogue import METHODS, REFERENCES
from gwaspath.report.analyses import Analysis
from gwaspath.report.commands import reproducible
from gwaspath.report.evidence import WITHOUT_LEVEL
from gwaspath.report.findings import Findings
from gwaspath.report.text import counted, listed, people


def _percent(share: float) -> str:
    return f"{100 * share:g}%"


def _file(path: str) -> str:
    return PurePath(path).name


def _cohort(analysis: Analysis) -> Iterator[str]:
    counts, trait, options = analysis.meta["counts"], analysis.meta["trait"], analysis.parameters("cohort")
    model = "linear" if trait["type"] != "binary" else "conditional logistic" if counts["strata"] else "logistic"
    design = f" within {counts['strata']:,} strata" if counts["strata"] else ""
    adjusted = f"adjusted for {listed(trait['covariates'])}" if trait["covariates"] else "with no covariates"
    yield (
        f"The {trait['type']} trait {trait['name']} was analysed in {people(counts)} with "
        f"{analysis.meta['software']}, under a {model} model{design} {adjusted}."
    )
    lists = {"keep": "Samples were limited to", "extract": "SNPs were limited to"}
    for key, verb in lists.items():
        if options.get(key):
            yield f"{verb} those in {_file(options[key])}."
    removed = [
        f"{what} {text(options[key])}"
        for key, what, text in (
            ("remove", "samples listed in", _file),
            ("mind", "samples with a missing rate above", _percent),
            ("exclude", "SNPs listed in", _file),
            ("geno", "SNPs with a missing rate above", _percent),
            ("maf", "SNPs with a minor allele frequency below", _percent),
            ("hwe", "SNPs with a Hardy-Weinberg exact p below", "{:g}".format),
        )
        if options.get(key) is not None
    ]
    yield (f"We removed {listed(removed)}, and replaced missing genotypes by the SNP's mean." if removed else "")


def _mapping(analysis: Analysis) -> Iterator[str]:
    counts, options = analysis.meta["counts"], analysis.parameters("map-snps")
    if options.get("annot"):
        how = f"as listed in {_file(options['annot'])}"
    else:
        up, down = options["window"]
        reach = f"{up:g} kb" if up == down else f"{up:g} kb upstream or {down:g} kb downstream"
        source = ", ".join(filter(None, (_file(options["genes"]), analysis.meta.get("build"))))
        how = f"within {reach} ({source})"
    regions = [*(["the MHC"] if options.get("exclude_mhc") else []), *options.get("exclude_region", [])]
    outside = f", leaving out {listed(regions)}" if regions else ""
    snps, genes = counted(counts["snps"], "SNP"), counted(counts["genes"], "gene")
    yield f"The remaining {snps} were assigned to {genes} {how}{outside}."
    chosen = f" named in {_file(options['pathways'])}" if options.get("pathways") else ""
    yield (
        f"Gene sets from {listed([_file(path) for path in options['gmt']])}{chosen} were tested if they "
        f"had at least {counted(options['min_genes'], 'gene')} with SNPs and listed at most "
        f"{counted(options['max_genes'], 'gene')}."
    )
    if analysis.edited_map:
        yield "This assignment was then edited [say how]."


def _spca(analysis: Analysis) -> str:
    options = analysis.parameters("spca")
    steps = "5%, 10%, … 100%" if options["thresholds"] == "paper" else "1, 2, 4, … and all"
    text = f"on the top {steps} of each pathway's SNPs"
    if any(row["p_source"] == "gumbel" for row in analysis.tested):
        return f"{text}, with p from a Gumbel mixture fitted to all pathways' null draws"
    return (
        f"{text}, with null draws until the tenth to reach the observed statistic (Besag and Clifford 1991), "
        f"up to {options['max_draws']:,}"
    )


def _hiscom(analysis: Analysis) -> str:
    options, used = analysis.parameters("hiscom"), analysis.meta.get("penalties")
    if options.get("pc_variance"):
        share = _percent(options["pc_variance"])
        summary = f"the principal components that explain more than {share} of each gene's variance"
    elif (options.get("pcs") or 1) > 1:
        summary = f"up to {options['pcs']} principal components of each gene"
    else:
        summary = "each gene's first principal component"
    details = [counted(options["draws"], "null draw")]
    for key, penalty in (used or {}).items():
        tuned = options.get(key) is None
        how = f"by {options['folds']}-fold cross-validation" if tuned else "fixed"
        details.append(f"a {key.removeprefix('lambda_')} penalty of {penalty:,.10g} ({how})")
    text = f"on {summary}, with {listed(details)}"
    if options.get("condition"):
        text += f", conditional on {listed(options['condition'])}"
    if options.get("stepwise"):
        text += f", and with stepwise selection at a family-wise level of {options['stepwise_alpha']:g}"
    return text


def _set_test(analysis: Analysis) -> str:
    options = analysis.parameters("set-test")
    details = []
    if analysis.method == "fisher":
        details.append(f"{'an FDR' if options['fisher_cutoff'] == 'fdr' else 'a Bonferroni'} cut-off")
    if analysis.method in METHODS and METHODS[analysis.method].draws:
        details.append(counted(options["max_draws"], "null draw"))
    return f"with {listed(details)}" if details else ""


def _test(analysis: Analysis) -> str:
    name = METHODS[analysis.method].cited if analysis.method in METHODS else analysis.method
    detail = {"spca": _spca, "hiscom": _hiscom}.get(analysis.method, _set_test)(analysis)
    return f"The {analysis.label} test used {', '.join(filter(None, (name, detail)))}."


def _inference(findings: Findings, analyses: list[Analysis]) -> Iterator[str]:
    fitted = {each.method for each in analyses for row in each.tested if row["p_source"] == "tail"}
    seeds = listed(list(dict.fromkeys(str(analysis.meta["seed"]) for analysis in analyses)))
    if any(METHODS[each.method].draws for each in analyses if each.method in METHODS):
        yield f"Null draws came from the model without genotypes (seed {seeds})."
    if fitted:
        yield "Where too few draws reached a statistic, p was extrapolated from a tail fitted to the draws."
        yield "Saddlepoint approximations (Dey et al. 2017) allowed for skewed scores."
    yield (
        "The false discovery rate was controlled within each test (Benjamini and Hochberg 1995), and "
        f"q ≤ {findings.fdr:g} was called significant."
    )
    if findings.assessed:
        yield (
            "Significant pathways were tested again without their top locus, conditional on its lead SNP. "
            f"Those that kept p ≤ {WITHOUT_LEVEL:g}, after Bonferroni correction for the number of such "
            "tests of the pathway, were said to rest on more than one locus."
        )


def paragraphs(findings: Findings) -> list[str]:
    """The methods for one trait: a paragraph for each distinct set of data, and one on inference."""
    recorded = [analysis for analysis in findings.analyses if reproducible(analysis)]
    tests: dict[str, list[str]] = {}
    for analysis in recorded:
        data = " ".join(filter(None, (*_cohort(analysis), *_mapping(analysis))))
        tests.setdefault(data, []).append(_test(analysis))
    texts = [text for data, sentences in tests.items() for text in (data, " ".join(sentences))]
    if recorded:
        texts.append(" ".join(_inference(findings, recorded)))
    for analysis in findings.analyses:
        if analysis not in recorded:
            name = f", {METHODS[analysis.method].cited}," if analysis.method in METHODS else ""
            texts.append(f"The table for {analysis.label}{name} has no record of its parameters.")
    return texts


def cited_in(text: str) -> list[str]:
    """The full reference for each paper that `text` cites, by first author."""
    return [reference for key, reference in REFERENCES.items() if key in text]
