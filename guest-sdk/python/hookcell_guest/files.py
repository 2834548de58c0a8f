"""The one read-only directory that the operator granted. Needs `Need.FILES`."""

import errno
import io
import os

from . import _host

__all__ = ["FileTooLargeError", "read_bytes", "read_text"]


class FileTooLargeError(OSError):
    """The file is over the host's limit."""


_ERRORS: dict[str, tuple[type[OSError], int]] = {
    "NOT_FOUND": (FileNotFoundError, errno.ENOENT),
    "REFUSED": (PermissionError, errno.EACCES),
    "TOO_LARGE": (FileTooLargeError, errno.EFBIG),
}


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """Read a file, by its path within the directory.

    Raises `FileNotFoundError`, `FileTooLargeError`, or `PermissionError` for what lies outside the
    directory, is no regular file, or cannot be read.
    """
    _host.require()
    name = os.fspath(path)
    try:
        return bytes(_host.files.read(name))
    except _host.results.Err as error:
        kind, code = _ERRORS[error.value.name]
    raise kind(code, os.strerror(code), name)


def read_text(path: str | os.PathLike[str]) -> str:
    """Read a UTF-8 file as `open` would, without its byte-order mark. Raises as `read_bytes`."""
    return io.TextIOWrapper(io.BytesIO(read_bytes(path)), encoding="utf-8-sig").read()
