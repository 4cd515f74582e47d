"""Checks an installed termwise from outside the checkout: python scripts/check_install.py"""

import subprocess
import sys
import tempfile
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    package = Path(str(files("termwise")))
    assert not package.is_relative_to(ROOT), "this is the checkout, not an installed copy"
    assert (package / "py.typed").exists()
    data = ROOT / "examples" / "planets.csv"
    with tempfile.TemporaryDirectory() as folder:
        for arguments, expected in (
            (["--version"], version("termwise")),
            (["fit", data, "--target", "period", "-o", "model.json"], "distance**1.5"),
            (["export", "model.json", "--to", "c"], "double predict(double distance)"),
            (["report", "model.json", data], "<svg"),
            (["similarity", "score", "car", "bicycle"], "wheeled vehicle"),
        ):
            command = [Path(sys.executable).with_name("termwise"), *arguments]
            out = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True)
            assert expected in out.stdout, out.stdout[:2000]
    print(f"termwise {version('termwise')} works from {package}")


if __name__ == "__main__":
    main()
