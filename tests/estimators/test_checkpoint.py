"""A fit that was stopped resumes, and ends as if it had not been."""

import pickle
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1

from termwise import InputError, SymbolicRegressor, load
from termwise.data.dataset import Dataset
from termwise.fitting.pipeline import fit_default
from termwise.losses import Objective
from termwise.runtime.resources import Resources
from termwise.search.settings import Settings

X, Y = make_friedman1(700, 5, noise=3.0, random_state=0)
SETTINGS = Settings(max_size=30, max_iter=6000)
KILLER = """
import os, signal, sys
from termwise.cli import main
from termwise.runtime import checkpoint as checkpoints
checkpoints._EVERY, writes = 0, []
def die_while_writing(descriptor):
    writes.append(descriptor)
    if len(writes) == 30:
        os.ftruncate(descriptor, 99)
        os.kill(os.getpid(), signal.SIGKILL)
os.fsync = die_while_writing
main(sys.argv[1:])
"""


def stopped(data, path, after):
    reports = []

    def press(share):
        reports.append(share)
        if len(reports) == after:
            signal.raise_signal(signal.SIGINT)

    assert fit_default(data, SETTINGS, Resources(progress=press, checkpoint=path))[1].interrupted


@pytest.mark.parametrize(
    ("rows", "loss", "after"),
    [
        (700, "squared_error", 3),
        (700, "huber", 14),
        (200, "squared_error", 55),
        (700, "log_loss", 60),
    ],
)
def test_after_ctrl_c(rows, loss, after, tmp_path):
    y = np.digitize(Y, [12, 17]) if loss == "log_loss" else Y
    data, path = Dataset.of(X[:rows], y[:rows], objective=Objective(loss)), tmp_path / "checkpoint"
    reports = [[], []]
    whole = fit_default(data, SETTINGS, Resources(progress=reports[0].append))[0]
    stopped(data, path, after)
    resumed = fit_default(data, SETTINGS, Resources(progress=reports[1].append, checkpoint=path))[0]
    assert resumed == whole
    assert len(reports[1]) == len(reports[0]) - after
    assert not path.exists()


def test_after_a_kill_during_writing(command, tmp_path):
    data, path, model = (tmp_path / name for name in ("data.csv", "checkpoint", "model.json"))
    pd.DataFrame(X).add_prefix("x").assign(y=Y).to_csv(data, index=False)
    fit = ["fit", data, "--target", "y", "--max-iter", "6000", "--no-holdout", "-o", model]
    killed = subprocess.run([sys.executable, "-c", KILLER, *fit, "--checkpoint", path])
    assert (killed.returncode, path.exists(), model.exists()) == (-signal.SIGKILL, True, False)
    assert command(*fit, "--checkpoint", path)[0] == 0
    assert load(model).front == SymbolicRegressor(max_iter=6000).fit(X, Y).model_.front


def test_another_file_is_neither_trusted_nor_overwritten(tmp_path):
    data, path = Dataset.of(X, Y), tmp_path / "checkpoint"
    stopped(data, path, 2)
    kept = path.read_bytes()

    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    header = kept[: kept.index(b"\n") + 33]
    for content, given, cause in (
        (kept, Dataset.of(X, Y + 1), "other data"),
        (b"precious", data, "not a checkpoint"),
        (kept[:-20], data, "damaged"),
        (header + pickle.dumps(Trap()), data, "damaged"),
    ):
        path.write_bytes(content)
        with pytest.raises(InputError, match=cause):
            fit_default(given, SETTINGS, Resources(checkpoint=path))
        assert list(tmp_path.iterdir()) == [path]
        assert path.read_bytes() == content
