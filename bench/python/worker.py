"""The Python end of call_engine(): makes one call and saves its values."""

import importlib
import sys
from pathlib import Path

import numpy as np


def read_array(file):
    values = np.fromfile(file)
    rank = int(values[0])
    shape = values[1 : 1 + rank].astype(int)
    return np.array(values[1 + rank :].reshape(shape, order="F"), order="C")


folder = Path(sys.argv[1])
arguments = {file.stem: file.read_text().strip() for file in folder.glob("*.txt")}
arguments |= {file.stem: read_array(file) for file in folder.glob("*.f64")}
module, function = arguments.pop("name").split(".")
for name, value in getattr(importlib.import_module(module), function)(**arguments).items():
    if isinstance(value, str):
        (folder / "result" / f"{name}.txt").write_text(value + "\n")
    else:
        np.asarray(value, dtype=float).ravel(order="F").tofile(folder / "result" / f"{name}.f64")
