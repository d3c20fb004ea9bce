"""The reference for softmax.yaml."""

import numpy as np
from numpy.typing import NDArray


def softmax(x: NDArray[np.float32], axis: int) -> NDArray[np.float64]:
    powers: NDArray[np.float64] = np.exp(x.astype(np.float64))
    return np.divide(powers, powers.sum(axis, keepdims=True))
