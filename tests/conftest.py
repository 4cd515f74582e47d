import os

import numpy as np
import pytest
from hypothesis import settings

from termwise.cli import main

os.environ["SCIPY_ARRAY_API"] = "1"  # Without it, scikit-learn skips one of its checks.

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=200)
settings.load_profile("seeded")


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def command(capsys):
    """Runs `termwise` in this process; gives its exit status, output and messages."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run
