"""Loads the CUDA libraries of NVIDIA's wheels, which are on no search path.

The solver asks for a library by its bare name, and the loader answers with one of that name that
the process already holds.
"""

import ctypes
import functools
import sys
from contextlib import suppress
from pathlib import Path

# What the solver opens, each after the libraries that it needs.
NEEDS = {
    "nvrtc": ["nvrtc-builtins"],
    "cublas": ["cublasLt"],
    "cusolver": ["nvJitLink", "cusparse"],
}
FILES = "lib/lib{}.so.*"


@functools.cache
def load_libraries() -> None:
    """Runs when a GPU is first wanted. The solver reports a library that stays missing."""
    folders = [Path(entry, "nvidia", "cu13") for entry in sys.path]
    for library, needs in NEEDS.items():
        if _toolkit_has(library):
            continue
        for name in [*needs, library]:
            found = (path for folder in folders for path in sorted(folder.glob(FILES.format(name))))
            if path := next(found, None):
                ctypes.CDLL(str(path.absolute()))


def _toolkit_has(library: str) -> bool:
    """The solver tries this name first, and a toolkit's library must not meet a wheel's parts."""
    with suppress(OSError):
        return bool(ctypes.CDLL(f"lib{library}.so"))
    return False
