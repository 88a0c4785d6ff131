"""Supervised PCA, and the Gumbel mixture of its paper. `docs/methods.md` gives the method."""
