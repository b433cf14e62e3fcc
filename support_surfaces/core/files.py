"""Files that are either whole or absent, and versioned archives of plain arrays."""

import os
import secrets
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from support_surfaces.core.errors import InputError, blame

Array = NDArray[Any]
MAX_ARCHIVE_BYTES = 1 << 30


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """Yields a hidden path to write to, with the same suffix, which replaces `path` once it is complete."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{secrets.token_hex(6)}{path.suffix}")
    try:
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_npz(path: str | Path, arrays: Mapping[str, Any]) -> None:
    """Like `numpy.savez_compressed`, but atomic, several times quicker, and the same bytes for the same arrays."""
    with atomic_path(path) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def read_npz(path: str | Path) -> dict[str, Array]:
    """Reads every array of an archive. Pickles and archives that unpack past the limit are refused."""
    with Path(path).open("rb") as file, blame(path):
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_ARCHIVE_BYTES:
                    raise InputError(f"it unpacks to more than the limit of {MAX_ARCHIVE_BYTES >> 20} MB")
                return {
                    name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
                    for name in archive.namelist()
                }
        except InputError:
            raise
        except DAMAGE as error:
            raise InputError(f"not a readable .npz archive ({error})") from error


# What zipfile and NumPy's header parser raise on damaged bytes.
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, TypeError, OverflowError, SyntaxError, tokenize.TokenError, MemoryError),
)


def save_arrays(path: str | Path, kind: str, version: int, arrays: Mapping[str, Any]) -> None:
    """Writes an archive that says what it holds, such as a "scene", and in which version of that format."""
    write_npz(path, {"format": kind, "format_version": version, **arrays})


def load_arrays(path: str | Path, kind: str, version: int) -> dict[str, Array]:
    """Reads what `save_arrays` wrote, in any format version up to `version`."""
    arrays = read_npz(path)
    found, found_version = str(arrays.get("format", "")), arrays.get("format_version", np.array(""))
    if found != kind or found_version.shape or found_version.dtype.kind != "i":
        raise InputError(f"{path}: not a {kind} file" + (f" (it says that it is a {found[:40]!r})" if found else ""))
    if found_version > version:
        raise InputError(
            f"{path}: {kind} format version {found_version} is newer than this release reads ({version}); "
            "upgrade support_surfaces"
        )
    return arrays


@contextmanager
def checking(path: str | Path, kind: str) -> Iterator[None]:
    """Turns what goes wrong while rebuilding an object from a file's arrays into one line about that file."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{path}: damaged {kind} file (no array {error})") from error
    except (ValueError, TypeError, IndexError, OverflowError) as error:
        raise InputError(f"{path}: damaged {kind} file ({error})") from error


def finite(array: Array, *shape: int, kind: type = np.float32) -> Array:
    """A stored array as floats of the expected shape; for use inside `checking`."""
    with np.errstate(over="ignore"):
        values: Array = np.array(array, kind, order="C").reshape(shape)
    if not np.isfinite(values).all():
        raise ValueError("it holds numbers that are not finite")
    return values


def nested(prefix: str, arrays: Mapping[str, Any]) -> dict[str, Any]:
    """Names the arrays of one part of a model, for storing beside other parts."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def part(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The inverse of `nested`."""
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}
