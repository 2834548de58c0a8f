"""Write a Hookcell interceptor: subclass `Interceptor` in plugin.py, and `export` it."""

from . import files
from ._context import Context
from ._description import Description, Need, Point
from ._host import log
from ._interceptor import Interceptor, export
from ._settings import SettingsError, parse_settings
from ._state import State
from ._verdict import Decision, Verdict

__all__ = [
    "Context",
    "Decision",
    "Description",
    "Interceptor",
    "Need",
    "Point",
    "SettingsError",
    "State",
    "Verdict",
    "export",
    "files",
    "log",
    "parse_settings",
]
