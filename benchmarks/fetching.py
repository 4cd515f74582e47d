"""Reads a data set from its public source or a local copy, and checks its values."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import sources

CHECKSUMS: dict[str, str] = json.loads(Path(__file__).with_name("checksums.json").read_text())


def checksum(frame: pd.DataFrame) -> str:
    """The SHA-256 of the values, whatever the columns' names and the file's format.

    Numbers count in single precision, so that a parser's last digit does not matter.
    """
    digest = hashlib.sha256()
    for _, column in frame.items():
        if pd.api.types.is_numeric_dtype(column):
            digest.update((column.fillna(np.inf).to_numpy("<f4") + 0).tobytes())  # -0 + 0 is 0.
        else:
            digest.update("\n".join(column.fillna("")).encode())
    return digest.hexdigest()


def available(folder: Path | None, key: str) -> bool:
    """A few sets have no source to fetch, and come from a local copy alone."""
    return key in sources.SOURCES or (folder is not None and any(folder.glob(f"{key}.csv*")))


def _local(folder: Path, key: str) -> pd.DataFrame:
    path = min(folder.glob(f"{key}.csv*"), default=None)
    if path is None:
        raise SystemExit(f"{key}.csv is not under {folder}")
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    # The measures' sources have no words.
    return frame.drop(columns=["left", "right"], errors="ignore") if "/measures/" in key else frame


def _fetched(key: str) -> pd.DataFrame:
    try:
        return sources.SOURCES[key]()
    except (OSError, ValueError, KeyError) as error:
        raise SystemExit(f"cannot fetch {key}: {error}\nName a local copy with --data.") from error


def read(folder: Path | None, key: str) -> pd.DataFrame:
    """A local copy is checked too, since the peers' kept results hold for these values alone."""
    frame = _local(folder, key) if folder else _fetched(key)
    if checksum(frame) != CHECKSUMS[key]:
        raise SystemExit(f"{key} under {folder or sources.CACHE} does not have the right checksum")
    return frame
