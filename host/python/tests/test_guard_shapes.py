"""`guard` reads a tool however it is written. No tool here runs the command that it is given."""

import asyncio
import functools
import inspect
import random
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import msgspec
import pytest
from pydantic import BaseModel, ConfigDict, Field

import hookcell
from hookcell import Blocked

HARMFUL = "git reset --hard"
SECRET, MASKED = b"postgres://app:correct-horse-7@db", b"postgres://app:[REDACTED:url_password]@db"


@pytest.fixture(scope="module")
def host():
    return hookcell.Host.default()


@pytest.fixture
def guard(host):
    return host.session().guard


@pytest.fixture
def rewriting(tmp_path):
    def rewriting(path, value):
        (tmp_path / "hookcell.toml").write_text(f"""[[interceptor]]
            source = 'builtin:rules'
            [[interceptor.settings.rule]]
            when = 'point == "pre_tool_call"'
            verdict.decision = 'transform'
            verdict.transform = {{ path = '$target.{path}', value = {value} }}""")
        return hookcell.Host.from_config(tmp_path / "hookcell.toml").session().guard

    return rewriting


def assert_read_as_a_shell(run):
    assert run("git status") == "ran"
    with pytest.raises(Blocked) as blocked:
        run(HARMFUL)
    assert blocked.value.verdict["reason"] == "git_discards_work"


@pytest.mark.parametrize("owner", ["Bash", "ShellTool", "SafeBashRunner", "Terminal", "PowerShell"])
@pytest.mark.parametrize("method", ["run", "_run", "__call__", "execute", "go"])
def test_a_shells_method_is_read_as_a_shell(guard, owner, method):
    def function(self, command):
        return "ran"

    function.__name__ = method
    assert_read_as_a_shell(getattr(type(owner, (), {method: guard(function)})(), method))
    assert_read_as_a_shell(guard(getattr(type(owner, (), {method: function})(), method)))


def test_every_kind_of_method_is_read(guard):
    class Bash:
        def __call__(self, command):
            return "ran"

        @guard
        @staticmethod
        def run(command):
            return "ran"

        @guard
        @classmethod
        def invoke(cls, command):
            return "ran"

        @guard
        def call(this, command):  # noqa: N805
            return "ran"

    class Local(Bash):
        pass

    class Box(BaseModel):
        name: str = "run_command"

        @guard
        def run(self, command):
            return "ran"

    class Sandbox:
        @guard
        def execute(self, command):
            return "ran"

    for run in (guard(Bash()), Bash.run, Bash.invoke, Local().call, Box().run, Sandbox().execute):
        assert_read_as_a_shell(run)


def test_another_languages_shell_is_not_read_as_bash(guard):
    class MongoShell:
        @guard
        def run(self, command):
            return "ran"

    assert MongoShell().run("db.users.find({a: (1") == "ran"


class Model(BaseModel):
    model_config = ConfigDict(frozen=True)
    command: str = Field(max_length=20)
    cwd: Path = Path("src")


@dataclass(frozen=True)
class Data:
    command: str
    cwd: Path = Path("src")


@dataclass(frozen=True, slots=True)
class Derived:
    command: str
    cwd: Path = field(init=False, default=Path("src"))


class Struct(msgspec.Struct, frozen=True):
    command: str
    cwd: Path = Path("src")


class Row(NamedTuple):
    command: str
    cwd: Path = Path("src")


RECORDS = [Model, Data, Derived, Struct, Row, SimpleNamespace, dict]


@pytest.mark.parametrize("record", RECORDS)
def test_a_command_inside_an_argument_is_read(guard, record):
    @guard
    def bash(request, cwd="."):
        return "ran"

    assert_read_as_a_shell(lambda command: bash(record(command=command)))
    assert_read_as_a_shell(lambda command: bash({"request": record(command=command)}))


@pytest.mark.parametrize("record", RECORDS)
def test_a_rewritten_argument_keeps_its_type(rewriting, record):
    got, given = [], record(command="ls")
    rewriting("command", "'ls -l'")(lambda request: got.append(request), name="bash")(given)
    assert (got, type(got[0])) == ([record(command="ls -l")], record)
    assert given == record(command="ls")


def test_a_rewrite_deep_in_an_argument_keeps_every_type(rewriting):
    class Order(BaseModel):
        files: tuple[Path, ...] = Field(alias="Files")

    got = []
    rewriting("orders[0].files[1]", "'c'")(lambda orders: got.extend(orders))(
        [Order(Files=("a", "b"))]
    )
    assert got == [Order(Files=("a", "c"))]


def test_a_rewrite_that_the_model_refuses_stops_the_call(rewriting):
    bash = rewriting("command", repr("x" * 21))(lambda request: pytest.fail("it ran"))
    with pytest.raises(TypeError, match="Model a value that it does not accept"):
        bash(Model(command="ls"))


def test_a_partials_fixed_arguments_are_judged(guard):
    def bash(client, command, timeout=5):
        return "ran"

    assert_read_as_a_shell(lambda command: guard(functools.partial(bash, object(), command))())
    run = guard(functools.partial(bash, object(), timeout=1))
    assert_read_as_a_shell(run)
    assert list(inspect.signature(run).parameters) == ["command", "timeout"]


def test_star_arguments_are_read(guard, rewriting):
    def bash(*args, **kwargs):
        return "ran"

    assert_read_as_a_shell(guard(bash))
    assert_read_as_a_shell(lambda command: guard(bash)(*command.split()))
    assert_read_as_a_shell(lambda command: guard(bash)(command=command))
    assert rewriting("command[1]", "'-l'")(lambda *a: a, name="sh")("ls", "-a") == ("ls", "-l")


def test_a_tool_takes_a_name_and_arguments_to_leave_out(host):
    client = object()

    @host.guard(name="bash", exclude=["context", "token"])
    def anything(context, command, **more):
        assert (context, more) == (client, {"token": SECRET})
        return "ran"

    with host.session():
        assert_read_as_a_shell(lambda command: anything(client, command, token=SECRET))
    with pytest.raises(TypeError, match="no argument 'contxt'"):
        host.guard(lambda context: None, exclude=["contxt"])


def test_what_is_no_function_is_refused(guard):
    from agent_framework import tool

    for wrong, cure in [(tool(lambda: 1), "below the"), ("bash", "name="), (Data, "not the class")]:
        with pytest.raises(TypeError, match=cure):
            guard(wrong)


@pytest.mark.parametrize("around", [b"", "é\n".encode(), b"\x89PNG\x00\xff\xfe\xad", b"caf\xe9 "])
def test_a_secret_in_bytes_is_masked_and_the_rest_is_kept(guard, around):
    data, masked = (around + b" " + middle + b" " + around for middle in (SECRET, MASKED))
    assert guard(lambda: data)() == masked
    assert guard(lambda: {"out": [bytearray(data)]})() == {"out": [masked]}


def test_a_secret_in_utf_16_is_masked(guard):
    assert guard(lambda: SECRET.decode().encode("utf-16"))() == MASKED.decode().encode("utf-16")


def test_binary_data_comes_back_whole(guard):
    data = random.Random(1).randbytes(1 << 20)
    assert guard(lambda: data)() is data


def test_a_generators_pieces_are_judged_together(guard):
    pieces = [SECRET[:20].decode(), SECRET[20:].decode()]

    @guard
    def read(items):
        yield from pieces if items is None else items

    @guard
    async def bash(command):
        for piece in pieces:
            yield piece

    async def collect(command):
        return [piece async for piece in bash(command)]

    assert list(read(None)) == asyncio.run(collect("env")) == [MASKED.decode()]
    assert list(read(["a", "b"])) == ["a", "b"]
    assert list(read([1, {"a": 2}])) == [1, {"a": 2}]
    with pytest.raises(Blocked):
        asyncio.run(collect(HARMFUL))


def test_an_endless_generator_is_stopped(guard):
    @guard
    def ticks():
        while True:
            yield 1

    with pytest.raises(OverflowError, match="items at most"):
        next(ticks())


def test_an_async_tool_behind_a_plain_callable_is_judged(guard):
    class Read:
        async def __call__(self):
            return SECRET

    for read in (guard(Read()), guard(lambda: Read()()), guard(functools.partial(Read()))):
        assert asyncio.run(read()) == MASKED
