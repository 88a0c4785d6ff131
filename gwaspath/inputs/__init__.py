"""From files to a `Study`: the map, the cohort, its covariates and quality control."""
