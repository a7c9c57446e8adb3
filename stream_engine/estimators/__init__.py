"""The models as river estimators, over the same kernels."""
