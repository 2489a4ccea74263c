"""Fits a weight to each name of an element, or word of a block, by logistic regression."""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

_FEWEST_SITES = 4  # what fewer sites have tells of those sites only


def fit_weights(
    counts: sparse.csr_matrix, shares: np.ndarray, weights: np.ndarray, sites: np.ndarray, penalty: float
) -> np.ndarray:
    """A weight for each column of `counts`, which has a row for each block."""
    by_site = sparse.csr_matrix((np.ones(len(sites)), (sites, np.arange(len(sites))))) @ counts
    common = (by_site.getnnz(axis=0) >= _FEWEST_SITES).nonzero()[0]
    rows = counts[:, common]

    def loss(fitted: np.ndarray) -> tuple[float, np.ndarray]:
        odds = rows @ fitted[1:] + fitted[0]
        errors = weights * (expit(odds) - shares)
        value = weights @ (np.logaddexp(0, odds) - shares * odds) + penalty / 2 * fitted[1:] @ fitted[1:]
        return value, np.append(errors.sum(), errors @ rows + penalty * fitted[1:])

    fitted = minimize(loss, np.zeros(len(common) + 1), jac=True, method="L-BFGS-B", options={"maxiter": 50}).x
    result = np.zeros(counts.shape[1])
    result[common] = fitted[1:]
    return result
