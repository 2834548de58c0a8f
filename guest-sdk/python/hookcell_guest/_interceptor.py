"""The class that authors extend."""

import inspect
from abc import ABC, abstractmethod
from dataclasses import is_dataclass
from typing import TypeVar

from ._context import Context
from ._description import Description
from ._verdict import Verdict


class Interceptor(ABC):
    """A guardrail. Make the subclass a dataclass: its fields are the operator's settings.

    The host makes one instance at load, and one for each new store. To refuse the settings, raise
    `SettingsError` in `__post_init__`.
    """

    def describe(self) -> Description:
        """Say where to be called, and what to be granted. By default: everywhere, and nothing."""
        return Description()

    @abstractmethod
    def intercept(self, context: Context) -> Verdict:
        """Judge one context. An exception denies the action, and goes to the debug log only.

        The store may be discarded after any call, so what must last belongs in state.
        """


_I = TypeVar("_I", bound=Interceptor)

exported: list[type[Interceptor]] = []


def export(interceptor: type[_I]) -> type[_I]:
    """Make this class the plugin's interceptor."""
    exported.append(interceptor)
    return interceptor


def checked(kind: type[Interceptor]) -> type[Interceptor]:
    """Raise unless the class can be a plugin's interceptor."""
    if not issubclass(kind, Interceptor) or inspect.isabstract(kind):
        raise TypeError(f"{kind.__name__} must extend `Interceptor` and define `intercept`")
    if not is_dataclass(kind) and inspect.get_annotations(kind):
        raise TypeError(f"{kind.__name__} has fields: add `@dataclass` to make them settings")
    return kind
