"""Principal components, where only the first few are wanted."""

import numpy as np

from roadsight.core.model import Floats


def main_directions(centred: Floats, count: int) -> Floats:
    """Return (direction, feature). Working from the smaller side is far quicker than an SVD."""
    from scipy.linalg import eigh

    values = centred.astype(float)
    wide = values.shape[0] < values.shape[1]
    gram = values @ values.T if wide else values.T @ values
    first = len(gram) - min(max(count, 1), len(gram))
    vectors = eigh(gram, subset_by_index=[first, len(gram) - 1])[1][:, ::-1][:, :count]
    return (np.linalg.qr(values.T @ vectors)[0] if wide else vectors).T.astype(centred.dtype)
