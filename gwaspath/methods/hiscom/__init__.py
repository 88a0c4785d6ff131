"""HisCoM-PCA: every pathway in one doubly penalised model. `docs/hiscom.md` gives the method."""
