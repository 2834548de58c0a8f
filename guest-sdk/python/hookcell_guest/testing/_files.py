"""Reads within the granted directory."""

import os
from enum import Enum, auto
from pathlib import Path

from ._errors import TrapError

__tracebackhide__ = True

_MAX_FILE = 16 << 20
_MAX_PATH = 4096
# As in Linux.
_MAX_LINKS = 40


class FileProblem(Enum):
    NOT_FOUND = auto()
    REFUSED = auto()
    TOO_LARGE = auto()


class ResultError(Exception):
    """The error of a WIT result, as the bindings raise it."""

    def __init__(self, value: FileProblem) -> None:
        self.value = value


def read(directory: Path, path: str) -> bytes:
    if len(path.encode()) > _MAX_PATH:
        raise TrapError(f"a file's path is over the limit of {_MAX_PATH} bytes")
    try:
        file = _resolve(directory, path)
        if not file.is_file():
            raise ResultError(FileProblem.REFUSED)
        if file.stat().st_size > _MAX_FILE:
            raise ResultError(FileProblem.TOO_LARGE)
        return file.read_bytes()
    except FileNotFoundError:
        raise ResultError(FileProblem.NOT_FOUND) from None
    except (OSError, ValueError):
        raise ResultError(FileProblem.REFUSED) from None


def _resolve(directory: Path, path: str) -> Path:
    """Walk a step at a time, since no step or link may leave the directory, even to come back."""
    if not path:
        raise FileNotFoundError
    place, pending, links = directory, _steps(path), 0
    while pending:
        step = pending.pop()
        if not place.is_dir() or links > _MAX_LINKS or (step == ".." and place == directory):
            raise PermissionError
        if step == "..":
            place = place.parent
        elif (place / step).is_symlink():
            pending += _steps(os.readlink(place / step))
            links += 1
        else:
            place /= step
            place.lstat()
    return place


def _steps(path: str) -> list[str]:
    """List a path's steps, the last one first."""
    if path.startswith("/"):
        raise PermissionError
    return path.split("/")[::-1]
