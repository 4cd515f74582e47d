"""Scoring on an NVIDIA GPU, through numba-cuda. Nothing else imports that package."""

from termwise.errors import InputError


def check_available() -> None:
    """Refuse, with the remedy, if there is neither a GPU nor Numba's simulator of one."""
    try:
        from numba import cuda

        found = cuda.is_available()
    except Exception:  # A missing driver or library fails in many ways.
        found = False
    if not found:
        raise InputError(
            "the device 'cuda' needs an NVIDIA GPU, its driver, and "
            'pip install "termwise[cuda]"; no usable GPU was found'
        )
