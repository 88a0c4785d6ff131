"""How far a trait's SNPs as a whole depart from the null."""

import numpy as np
from scipy.special import ndtri


def inflation(z: np.ndarray) -> dict[str, float]:
    """The metadata's genomic inflation and mean chi-square of the SNPs' `z` (M,)."""
    squares = np.square(z, dtype=np.float64)
    return {
        "lambda": round(float(np.median(squares) / ndtri(0.75) ** 2), 4),
        "mean_chi2": round(float(squares.mean()), 4),
        "snps": len(z),
    }
