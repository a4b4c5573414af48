"""How much of the ratings' variance each block of features explains, by marginal likelihood."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import blas, cho_solve, cholesky, lapack
from scipy.optimize import minimize

from roadsight.core.model import Floats

_NARROW = 32
"""With fewer columns than this, a block is cheaper to use as it is than as a kernel."""


def likeliest_variances(
    blocks: Sequence[Floats], groups: np.ndarray | None, target: Floats
) -> tuple[Floats, float, float]:
    """Return the variance of each block, of the groups' offsets, and of the noise."""
    narrow = [at for at, block in enumerate(blocks) if block.shape[1] < _NARROW]
    wide = [at for at in range(len(blocks)) if at not in narrow]
    kernels = [blocks[at] @ blocks[at].T for at in wide]
    if groups is not None:
        wide.append(len(blocks))
        kernels.append((groups[:, None] == groups).astype(float))
    size, count = len(target), len(blocks) + (groups is not None) + 1
    wide.append(count - 1)
    kernels.append(np.eye(size))
    stacked = np.reshape(kernels, (len(wide), size * size))
    columns = np.column_stack([*(blocks[at] for at in narrow), np.ones(size)])
    owners = np.repeat(narrow, [blocks[at].shape[1] for at in narrow]).astype(int)

    # NumPy and SciPy each bring a BLAS, and taking turns they spin against each other's threads.
    def cost(logs: Floats) -> tuple[float, Floats]:
        variances = np.exp(logs)
        covariance = blas.dgemv(1, stacked.T, variances[wide]).reshape(size, size).T
        scaled = columns * np.sqrt(np.append(variances[owners], 1))
        covariance = blas.dsyrk(1, scaled, 1, covariance, overwrite_c=True)
        factor = cholesky(covariance, overwrite_a=True, check_finite=False)
        dual = cho_solve((factor, False), target, check_finite=False)
        value = target @ dual / 2 + np.log(np.diag(factor)).sum()
        # Against a symmetric kernel, the upper triangle does the work of half the whole.
        half = blas.dsyr(-1, dual, a=lapack.dpotri(factor, overwrite_c=True)[0], overwrite_a=True)
        half[np.diag_indices(size)] /= 2
        slope = np.zeros(count)
        np.add.at(slope, owners, (blas.dtrmm(1, half, columns) * columns).sum(axis=0)[:-1])
        slope[wide] = blas.dgemv(1, stacked.T, half.T.ravel(), trans=1)
        # A weak pull towards a twentieth of the variance steadies small studies.
        pull = logs - np.log(0.05)
        return value + 0.05 * pull @ pull, variances * slope + 0.1 * pull

    start, bounds = np.full(count, -2.0), [(-10, 5)] * count
    found = np.exp(minimize(cost, start, jac=True, bounds=bounds, options={"ftol": 1e-6}).x)
    return found[: len(blocks)], 0.0 if groups is None else float(found[-2]), float(found[-1])
