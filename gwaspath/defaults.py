"""Defaults that the stages use and `--help` shows. Imports nothing, so that `--help` stays fast."""

DEFAULT_SEED = 1
WINDOW_KB = (5.0, 5.0)
MIN_GENES = 2
MAX_GENES = 250
MAX_COMPETITIVE_GENES = 2000
MISSING_CODES = ("-9",)
SPCA_THRESHOLDS = "log"
SPCA_MAX_DRAWS = 500
HISCOM_FOLDS = 5
HISCOM_DRAWS = 1000
STEPWISE_ALPHA = 0.05
# With fewer genes, a few associated pathways are much of the background that they are compared with.
LEAST_GENES = 200
# Pathways with p at most this get their top locus and their drivers.
PROMISING = 0.05
DRIVER_GENES = 15
# So many of the things that are dropped for one reason are named.
DROPPED_EXAMPLES = 5
DEFAULT_SET_METHODS = ("artp", "competitive")
SET_TEST_MAX_DRAWS = 1000
FISHER_CUTOFFS = ("bonferroni", "fdr")
RUN_STAGES = ("spca", "hiscom", "set-test")
# A page of more traits is slow to open. Each then gets its own, under an overview.
MOST_TRAITS_ON_A_PAGE = 12
SLURM_SHARDS = 8
# `simulate cohort` makes example_data/ with these.
SIMULATED_SAMPLES = 1000
SIMULATED_SNPS = 6000
SIMULATED_GENES = 600
SIMULATED_SETS = 60
SIMULATED_MISSING = 0.003
PANEL_SAMPLES = 500
MOSAIC_SEGMENT_KB = 500.0
TRAIT_MODELS = ("liability", "spca-paper")
PLANTED_PATHWAYS = 3
CAUSAL_GENES = 6
HERITABILITY = 0.08
COVARIATE_SHARE = 0.15
CASE_FRACTION = 0.4
EFFECT_SD = 0.2
PAPER_GROUP_SIZE = 500
REPORT_FDR = 0.05
REPORT_TOP = 10
FIGURE_FORMATS = ("svg", "pdf")
# Past so many rows, about 18 MB, a compact run keeps all of hiscom's genes only for so many of the best pathways.
MOST_HISCOM_GENE_ROWS = 100_000
WHOLE_HISCOM_PATHWAYS = 100
