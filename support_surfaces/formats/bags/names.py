"""Which paths are bags. Commands ask this first, so it imports none of the readers."""

import re
from pathlib import Path
from typing import Any

_FILE = re.compile(r"[^.].*\.(bag(\.active)?|(mcap|db3)(\.zstd)?)", re.IGNORECASE)


def is_bag(path: str | Path) -> bool:
    """Whether this is named like a bag file, or is a folder of them and not a frame folder."""
    path = Path(path)
    return bool(files_in(path) and not (path / "depth").is_dir() if path.is_dir() else _FILE.fullmatch(path.name))


def files_in(folder: Path) -> list[Path]:
    """In the order of recording, in which part 10 follows part 9."""

    def natural(path: Path) -> list[Any]:
        return [int(piece) if i % 2 else piece for i, piece in enumerate(re.split(r"(\d+)", path.name))]

    files = [path for path in folder.iterdir() if _FILE.fullmatch(path.name) and path.is_file()]
    return sorted((path for path in files if path.with_suffix("") not in files), key=natural)
