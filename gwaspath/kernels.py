"""How hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Numba's `njit`, cached on disk and releasing the interpreter's lock, so that threads run side by side."""
    return njit(cache=True, nogil=True, **options)
