"""Type aliases for numpy arrays."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
# Places in an array, or the numbers of groups.
Codes = NDArray[np.intp]
