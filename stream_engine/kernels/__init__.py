"""numba functions on arrays. They know no athlete and no message."""
