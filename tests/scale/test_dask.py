"""A real cluster of processes, on the loopback interface."""

import os
import signal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from sklearn.datasets import make_friedman1

from termwise import SymbolicClassifier, SymbolicRegressor, load
from termwise.data.dataset import Dataset
from termwise.fitting.pipeline import fit_default
from termwise.runtime.resources import Resources
from termwise.search.annealing.driver import compile_search
from termwise.search.settings import Settings

ARRAY, Y = make_friedman1(250_000, 5, noise=3.0, random_state=0)
X = pd.DataFrame(ARRAY, columns=list("abcde"))
OPTIONS = {"max_iter": 3000, "max_size": 25}


@pytest.fixture(scope="module")
def client():
    compile_search()
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_partitions_give_the_same_model_as_memory(client):
    frame = dd.from_pandas(X.assign(kind=np.where(X.a > 0.7, "high", "low"), y=Y), npartitions=3)
    inputs = frame.drop(columns="y")
    spread = SymbolicRegressor(scheduler=client.scheduler.address, **OPTIONS).fit(inputs, frame.y)
    local = SymbolicRegressor(**OPTIONS).fit(inputs.compute(), Y)
    assert spread.formula_ == local.formula_
    predicted = spread.predict(inputs).compute(scheduler=client)
    assert predicted.tolist() == local.predict(inputs.compute()).tolist()


def test_classes_in_partitions_without_a_cluster():
    frame = dd.from_pandas(X[:900].assign(y=np.where(Y[:900] > 14, "up", "down")), npartitions=2)
    found = SymbolicClassifier(**OPTIONS).fit(frame[list(X)], frame.y)
    assert found.predict(frame).compute().tolist() == found.predict(X[:900]).tolist()
    assert list(found.predict_proba(frame).compute()) == ["down", "up"]


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_a_parquet_folder_need_not_be_persisted(is_shuffled, tmp_path):
    rows = X[:800].assign(y=3 * X.a + X.b)
    dd.from_pandas(rows, npartitions=8).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    frame = frame.shuffle("c") if is_shuffled else frame
    found = SymbolicRegressor(max_iter=300).fit(frame.drop(columns="y"), frame.y)
    assert str(found.formula_) == "3*a + b"
    assert found.predict(frame).compute().sort_index().tolist() == pytest.approx(list(rows.y))


def test_a_frame_persisted_on_the_users_client(client, monkeypatch):
    """Its messages are held up, so that the fit's own client could reach the scheduler first."""
    monkeypatch.setattr(client.scheduler_comm, "interval", 0.5)
    client.submit(abs, -1).result()
    frame = client.persist(dd.from_pandas(X[:800].assign(y=3 * X.a + X.b), npartitions=4))
    found = SymbolicRegressor(max_iter=300, scheduler=client.scheduler.address)
    assert str(found.fit(frame.drop(columns="y"), frame.y).formula_) == "3*a + b"
    assert client.compute(frame.a.sum()).result() == pytest.approx(X.a[:800].sum())


def test_the_command_searches_on_the_workers(client, command, tmp_path):
    X[:700].assign(y=Y[:700]).to_csv(tmp_path / "data.csv", index=False)
    before = client.run(lambda dask_worker: dask_worker.state.executed_count)
    options = ("--max-iter", 3000, "--max-size", 25, "--no-holdout", "-o", tmp_path / "model")
    command(
        "fit",
        tmp_path / "data.csv",
        "--target",
        "y",
        *options,
        "--scheduler",
        client.scheduler.address,
    )
    assert (
        load(tmp_path / "model").formula
        == SymbolicRegressor(**OPTIONS).fit(X[:700], Y[:700]).formula_
    )
    after = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert all(after[worker] > before[worker] + 20 for worker in before)


def test_losing_a_worker_loses_nothing(client):
    victims = list(client.run(os.getpid).values())[:1]

    def kill(share):
        if share > 0.4 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    data, settings = Dataset.of(X[:700], Y[:700]), Settings(**OPTIONS)
    model = fit_default(
        data, settings, Resources(progress=kill, scheduler=client.scheduler.address)
    )[0]
    assert not victims
    assert model == fit_default(data, settings, Resources())[0]
