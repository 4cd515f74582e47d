"""Machines with different vector registers pad rows to different tiles."""

import io
import pickle
import signal

import numpy as np

from termwise.data.dataset import Dataset
from termwise.engine import simd
from termwise.engine.programs import NODE
from termwise.fitting.pipeline import fit_default
from termwise.problem import Problem
from termwise.runtime.resources import Resources
from termwise.search.settings import Settings


def test_rows_are_padded_again_where_they_arrive(monkeypatch, random):
    rows = simd.TILE + 3
    problem = Problem(("a", "b"), random.random((2, rows)), *random.random((2, rows)))
    with monkeypatch.context() as narrower:
        narrower.setattr(simd, "TILE", simd.TILE // 2)
        assert len(problem.sample().y) % (2 * simd.TILE)
        sent = pickle.dumps(problem.sample())
    for arrived, own in zip(pickle.loads(sent), problem.sample(), strict=True):
        np.testing.assert_array_equal(arrived, own, strict=True)


def test_a_checkpoint_holds_nothing_that_depends_on_the_tile(tmp_path, random):
    """Programs are its only arrays, so it can be resumed on any machine."""
    X, path, kinds = random.random((300, 2)), tmp_path / "checkpoint", set()

    class Reader(pickle.Unpickler):
        def find_class(self, module, name):
            found = super().find_class(module, name)
            if name != "_frombuffer":
                return found
            return lambda buffer, kind, *rest: kinds.add(kind) or found(buffer, kind, *rest)

    def press(share):
        if share > 0.9:
            signal.raise_signal(signal.SIGINT)

    data = Dataset.of(X, np.sin(5 * X[:, 0]) + random.normal(0, 0.5, 300))
    fit_default(
        data, Settings(max_size=15, max_iter=2000), Resources(progress=press, checkpoint=path)
    )
    for state in pickle.loads(path.read_bytes().partition(b"\n")[2][32:]):
        Reader(io.BytesIO(state)).load()
    assert kinds == {NODE}
