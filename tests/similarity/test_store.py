"""A taxonomy's index in the cache folder."""

import errno

import numpy as np
import pytest

from termwise.similarity.taxonomy.store import Store

DAMAGE = {
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-9]),
    "altered": lambda path: path.write_bytes(path.read_bytes()[:-3] + b"\7\7\7"),
    "removed": lambda path: path.unlink(),
}


def opened(folder, builds):
    def build():
        builds.append(1)
        return {"steps": np.arange(99)}

    store = Store(folder, "terms")
    store.require("part", build)
    return store["steps"].tolist()


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", ["steps.npy", "part.json"])
def test_a_damaged_index_is_rebuilt_once(tmp_path, name, damage):
    opened(tmp_path, builds := [])
    DAMAGE[damage](tmp_path / name)
    assert opened(tmp_path, builds) == opened(tmp_path, builds) == list(range(99))
    assert len(builds) == 2


def test_a_folder_that_cannot_be_made_does_not_end_the_work(tmp_path):
    (tmp_path / "file").touch()
    assert opened(tmp_path / "file" / "index", []) == list(range(99))


def test_a_full_disk_does_not_end_the_work_or_leave_a_draft(tmp_path, monkeypatch, caplog):
    def save(path, array):
        path.write_bytes(b"\x93NUM")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "save", save)
    assert opened(tmp_path, []) == list(range(99))
    assert "No space left" in caplog.text
    assert not list(tmp_path.iterdir())
