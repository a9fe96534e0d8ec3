"""Versions, and the kernel that OpenBLAS picks for this processor."""

import ctypes
import importlib.util
import sys
from pathlib import Path

import sklearn


def openblas_kernel(prefix):
    library = "libopenblas.0.dylib" if sys.platform == "darwin" else "libopenblas.so.0"
    core_name = ctypes.CDLL(Path(prefix, "lib", library)).openblas_get_corename
    core_name.restype = ctypes.c_char_p
    return f"(OpenBLAS's {core_name().decode()} kernel)"


def describe(r):
    """`r` is the conda environment of the R on OpenBLAS."""
    himalaya = "present" if importlib.util.find_spec("himalaya") else "missing"
    return {
        "packages": f"himalaya is {himalaya}; scikit-learn {sklearn.__version__}",
        "blas": openblas_kernel(sys.prefix),
        "r_blas": openblas_kernel(r),
    }
