"""The command as a process: signals, and pipes whose reader has gone."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import pytest

from termwise import fit_constants

COMMAND = [sys.executable, "-m", "termwise"]
SIGNALLED_WHILE_WRITING = """
import glob, os, signal, sys
from termwise.cli import main
from termwise.tables import output
number = getattr(signal, sys.argv.pop(1))
signal.signal(number, getattr(signal, sys.argv.pop(1)))
def send(*arguments):
    print(len(glob.glob("termwise-*/*")), len(glob.glob(".termwise-*")), flush=True)
    os.kill(os.getpid(), number)
output.write_csv = send
main()
"""


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    fit_constants("k*x", {"x": [1, 2, 3]}, [2, 4, 6]).model.save("model.json")


@pytest.mark.parametrize(
    ("name", "handler", "status", "left"),
    [
        ("SIGTERM", "SIG_DFL", 143, []),
        ("SIGHUP", "SIG_DFL", 129, []),
        ("SIGHUP", "SIG_IGN", 0, ["out.csv"]),  # As under nohup.
    ],
)
def test_a_signal_leaves_no_copy_of_the_data(name, handler, status, left):
    script = [sys.executable, "-c", SIGNALLED_WHILE_WRITING, name, handler]
    done = subprocess.run(
        [*script, "predict", "model.json", "-", "-o", "out.csv"],
        input=gzip.compress(b"x\n1\n2\n"),
        capture_output=True,
    )
    copies, drafts = map(int, done.stdout.split())
    assert copies and drafts
    assert done.returncode == status
    assert sorted(path.name for path in Path().iterdir()) == ["model.json", *left]
    assert b"Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("closed", "arguments", "status"),
    [("stdout", ["show", "model.json"], 1), ("stderr", ["show", "absent.json"], 2)],
)
def test_a_closed_pipe_ends_a_command_quietly(closed, arguments, status):
    reader, writer = os.pipe()
    os.close(reader)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, closed: writer}
    done = subprocess.run([*COMMAND, *arguments], **streams)
    os.close(writer)
    assert done.returncode == status
    assert not (done.stdout or done.stderr)
