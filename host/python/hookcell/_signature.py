"""Reads a callable as a tool: its name, and the arguments of a call as interceptors see them."""

import functools
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from inspect import BoundArguments, Parameter
from typing import Any

from ._values import has_json_form, restore, show

# A method whose name has only these words says nothing of what its tool does.
_ENTRY_WORDS = {"run", "arun", "call", "acall", "invoke", "ainvoke", "forward", "handle"}
_ENTRY_WORDS |= {"sync", "async", "tool"}
_SHELL_WORDS = {"bash", "sh", "zsh", "shell", "powershell", "terminal"}
# The host's catalogue of tools looks for these among the outermost arguments only.
_COMMAND_KEYS = {"command", "commands", "cmd", "commandline", "script"}


def _words(name: str) -> list[str]:
    return re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+", name)


def _has_command(args: Mapping[Any, Any]) -> bool:
    return any(re.sub("[_-]", "", str(key)).lower() in _COMMAND_KEYS for key in args)


def _holds_command(value: Any) -> bool:
    return isinstance(value, dict) and (
        _has_command(value) or any(map(_holds_command, value.values()))
    )


def _shell_name(name: str) -> str | None:
    """A name up to its last word for a shell, such as `Safe_Bash` for `SafeBashRunner`."""
    words = _words(name)
    while words and words[-1].lower() not in _SHELL_WORDS:
        words.pop()
    return "_".join(words) or None


def _method_name(owner: type, method: str, args: Mapping[str, Any]) -> str:
    """The name of the tool that a method is. Where the class says more, it gives the name."""
    is_entry = {word.lower() for word in _words(method)} <= _ENTRY_WORDS
    if is_entry or _has_command(args):
        for kind in owner.__mro__:
            if shell := _shell_name(kind.__name__):
                return shell
    if not is_entry:
        return method
    # Tool classes often state a name, which in a Pydantic model is the default of a field.
    field = getattr(owner, "model_fields", {}).get("name")
    stated = field.default if field else getattr(owner, "name", None)
    return stated if isinstance(stated, str) else re.sub(r"(?<=.)Tool$", "", owner.__name__)


class Signature:
    """A callable, taken apart into a function and the arguments that partials have fixed."""

    def __init__(self, tool: Callable[..., Any], name: str | None, exclude: Iterable[str]) -> None:
        self._args: tuple[Any, ...] = ()
        self._keywords: dict[str, Any] = {}
        while isinstance(tool, functools.partial):
            name = name or getattr(tool, "__name__", None)
            self._args, self._keywords = tool.args + self._args, tool.keywords | self._keywords
            tool = tool.func
        self.function: Callable[..., Any] = tool if hasattr(tool, "__name__") else tool.__call__  # type: ignore[operator]
        self._name = name
        self._signature = inspect.signature(self.function)
        self.exclude = {exclude} if isinstance(exclude, str) else set(exclude)
        parameters = self._signature.parameters
        self.rest = next((p.name for p in parameters.values() if p.kind is p.VAR_KEYWORD), None)
        if not self.rest and (unknown := self.exclude - parameters.keys()):
            raise TypeError(
                f"{self.function.__name__}() has no argument {min(unknown)!r} to exclude"
            )
        fixed = self._signature.bind_partial(*self._args).arguments | self._keywords
        self._presets = {name: parameter.default for name, parameter in parameters.items()} | fixed

    def bind(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> BoundArguments:
        bound = self._signature.bind(*self._args, *args, **self._keywords | keywords)
        bound.apply_defaults()
        return bound

    def is_hidden(self, name: str, value: Any) -> bool:
        """A default or fixed argument that is no data, such as a client, is not the model's."""
        is_preset = name in self._presets and self._presets[name] is value
        return name in self.exclude or (is_preset and not has_json_form(value))

    def receiver(self, bound: BoundArguments) -> str | None:
        """The parameter that holds a method's object or class."""
        if inspect.ismethod(self.function) or not bound.arguments:
            return None
        name, value = next(iter(bound.arguments.items()))
        is_instance = any(kind.__name__ == self._scope() for kind in type(value).__mro__)
        return name if name in ("self", "cls") or is_instance else None

    def name(self, bound: BoundArguments, args: Mapping[str, Any]) -> str:
        if self._name:
            return self._name
        if inspect.ismethod(self.function):
            owner = self.function.__self__
        elif receiver := self.receiver(bound):
            owner = bound.arguments[receiver]
        elif scope := self._scope():
            owner = type(scope, (), {})  # Of a static method, only the class's name is known.
        else:
            return self.function.__name__
        kind = owner if isinstance(owner, type) else type(owner)
        return _method_name(kind, self.function.__name__, args)

    def _scope(self) -> str | None:
        """The name of the class in whose body the function is defined."""
        scope = getattr(self.function, "__qualname__", "").split(".")[-2:-1]
        return scope[0] if scope and scope != ["<locals>"] else None


class Arguments:
    """The arguments of one call. Interceptors see `shown`, and the tool gets `bound`."""

    def __init__(self, tool: Signature, args: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        self.bound, self._rest = tool.bind(args, keywords), tool.rest
        values = dict(self.bound.arguments)
        rest = values.pop(tool.rest) if tool.rest else {}
        if not rest.keys().isdisjoint(values):
            name = tool.function.__name__
            raise TypeError(f"{name}() got a keyword that would hide a positional argument")
        values.pop(tool.receiver(self.bound) or "", None)
        self._given = {
            name: value
            for name, value in (values | rest).items()
            if not tool.is_hidden(name, value) and not (name in rest and tool.rest in tool.exclude)
        }
        self.shown: dict[str, Any] = {name: show(value) for name, value in self._given.items()}
        self._lifted: list[tuple[str, list[str]]] = []
        self._lift_command()
        self.name = tool.name(self.bound, self.shown)
        self._words = self._name_words()

    def _lift_command(self) -> None:
        """Moves the fields of the one argument that holds a command to where it is looked for."""
        while not _has_command(self.shown):
            holders = [name for name, value in self.shown.items() if _holds_command(value)]
            if len(holders) != 1:
                return
            fields = self.shown.pop(holder := holders[0])
            # A field that has another argument's name stays where it is.
            kept = {key: fields.pop(key) for key in list(fields) if key in self.shown}
            if kept and (holder in fields or _holds_command(kept)):
                self.shown[holder] = fields | kept
                return
            self.shown |= fields | ({holder: kept} if kept else {})
            self._lifted.append((holder, list(fields)))

    def _name_words(self) -> str | None:
        """Shows the `*args` of a shell as its `command`, and returns the parameter's name."""
        if _has_command(self.shown) or not _shell_name(self.name):
            return None
        for name, parameter in self.bound.signature.parameters.items():
            if parameter.kind is Parameter.VAR_POSITIONAL and self.shown.get(name):
                words = self.shown.pop(name)
                self.shown["command"] = words[0] if len(words) == 1 else words
                return name
        return None

    def rewrite(self, target: dict[str, Any]) -> None:
        """Takes in a transform of `shown`."""
        self.shown, seen = target, dict(target)
        if self._words and "command" in seen:
            command = seen.pop("command")
            is_one = len(self._given[self._words]) == 1 or not isinstance(command, list)
            seen[self._words] = [command] if is_one else command
        for holder, keys in reversed(self._lifted):
            fields = {key: seen.pop(key) for key in keys if key in seen}
            seen[holder] = fields | seen.get(holder, {})
        for name in self._given.keys() - seen.keys():
            self._remove(name)
        for name, value in seen.items():
            self._set(name, restore(self._given[name], value) if name in self._given else value)

    def _parameter(self, name: str) -> Parameter | None:
        return None if name == self._rest else self.bound.signature.parameters.get(name)

    def _remove(self, name: str) -> None:
        parameter = self._parameter(name)
        if parameter is None:
            del self.bound.arguments[self._rest or ""][name]
        elif parameter.kind is Parameter.VAR_POSITIONAL:
            self.bound.arguments[name] = ()
        elif parameter.default is Parameter.empty:
            raise TypeError(f"a transform removed the argument {name!r} of {self.name}()")
        else:
            self.bound.arguments[name] = parameter.default

    def _set(self, name: str, value: Any) -> None:
        if self._parameter(name):
            self.bound.arguments[name] = value
        elif self._rest:
            self.bound.arguments[self._rest][name] = value
        else:
            raise TypeError(f"a transform added an argument that {self.name}() does not take")
