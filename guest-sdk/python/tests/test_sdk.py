import json
import unittest
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum
from typing import Any, Literal

from hookcell_guest import Context, Point, SettingsError, Verdict, files, parse_settings
from hookcell_guest._snapshot import _imports


class Colour(Enum):
    RED = "red"


@dataclass
class Limit:
    most: Decimal

    def __post_init__(self):
        if self.most < 0:
            raise SettingsError("it is negative")


@dataclass
class Settings:
    count: int = 0
    ratio: float = 0.0
    names: frozenset[str] = frozenset()
    limits: dict[str, Limit] = field(default_factory=dict)
    mode: Literal["on", 1] = "on"
    colour: Colour | None = None
    extra: Any = None
    derived: int = field(init=False, default=0)


class SettingsTest(unittest.TestCase):
    def test_values_take_their_declared_types(self):
        text = """{"ratio": 2, "names": ["a"], "colour": "red", "extra": [0.5],
                   "limits": {"a": {"most": 0.1}, "b": {"most": "0.2"}}}"""
        settings = parse_settings(Settings, text)
        limits = {"a": Limit(Decimal("0.1")), "b": Limit(Decimal("0.2"))}
        self.assertEqual(settings, Settings(0, 2.0, {"a"}, limits, "on", Colour.RED, [0.5]))
        self.assertIs(type(settings.ratio), float)
        self.assertIs(type(settings.extra[0]), float)

    def test_an_error_names_the_key(self):
        for settings, message in [
            ({"cuont": 1}, "unknown key `cuont`; the keys are `count`, "),
            ({"derived": 1}, "unknown key `derived`"),
            ({"count": True}, "`count`: expected an integer, found a boolean"),
            ({"count": 1.5}, "`count`: expected an integer, found a float"),
            ({"names": "a"}, "`names`: expected a list, found a string"),
            ({"names": ["a", 1]}, "`names[1]`: expected a string, found an integer"),
            ({"limits": {"a": {}}}, "`limits.a`: missing key `most`"),
            ({"limits": {"a": {"most": "NaN"}}}, "`limits.a.most`: expected a number"),
            ({"limits": {"a": {"most": -1}}}, "`limits.a`: it is negative"),
            ({"mode": True}, "`mode`: expected one of `on`, `1`"),
            ({"colour": "blue"}, "`colour`: expected one of `red`"),
        ]:
            with self.subTest(settings), self.assertRaises(SettingsError) as caught:
                parse_settings(Settings, json.dumps(settings))
            self.assertIn(message, str(caught.exception))

    def test_a_class_without_fields_takes_no_settings(self):
        with self.assertRaisesRegex(SettingsError, "there are no settings"):
            parse_settings(object, '{"a": 1}')


class VerdictTest(unittest.TestCase):
    def test_adding_to_a_shared_verdict_leaves_it_unchanged(self):
        shared = Verdict.allow()
        self.assertEqual(shared.with_label("a").with_label("b").labels, ("a", "b"))
        self.assertEqual(shared, Verdict.allow())

    def test_what_the_host_cannot_take_raises_where_it_is_written(self):
        self.assertRaises(TypeError, Verdict.deny, 404)
        self.assertRaises(UnicodeError, Verdict.deny, "reason", "\ud800")
        self.assertRaises(ValueError, Verdict.transform, "$target", float("nan"))


class NativeTest(unittest.TestCase):
    def test_host_calls_say_that_there_is_no_host(self):
        context = Context(Point.INPUT, "session", 0, None)
        self.assertRaisesRegex(RuntimeError, "Hookcell host", context.target)
        self.assertRaisesRegex(RuntimeError, "Hookcell host", files.read_text, "a")


class SnapshotTest(unittest.TestCase):
    def test_every_form_of_import_names_its_package(self):
        source = (
            "\ufeffimport a.x as y, b\r\n"
            "def f():\n\tfrom c.x import (y, z)\n"
            "if f: import d; import e; from g import y\n"
            "import h, \\\r\n  i\n"
            "from . import sibling\n"
            "# import commented\n"
        )
        self.assertEqual(set(_imports(source.encode())), set("abcdeghi"))
