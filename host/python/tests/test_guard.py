import asyncio
import inspect
import traceback
from pathlib import Path

import pytest
from pydantic import BaseModel, Field

from hookcell import Blocked, ToolError


def test_a_denied_function_is_not_called(load):
    calls, records = [], []

    @load("rules", sink=records.append).session().guard
    def wire(amount):
        calls.append(amount)

    with pytest.raises(Blocked):
        wire(900)
    assert (calls, [record["interception_point"] for record in records]) == ([], ["pre_tool_call"])


def test_a_rewrite_reaches_the_function_and_other_values_keep_their_types(load):
    class Tools:
        @load("rules").session().guard
        def deploy(self, path, /, *hosts, dry=0, **more):
            return path, hosts, dry, more

    result = Tools().deploy(Path("a"), "x", "y", tag=(1,))
    assert result == (Path("a"), ("x", "y"), True, {"tag": (1,)})
    assert result[2] is True
    assert "dry" in inspect.signature(Tools.deploy).parameters
    with pytest.raises(TypeError, match="would hide"):
        Tools().deploy("harmful", path="harmless")


def test_an_errors_text_is_judged_too(load):
    @load("pii").session().guard
    def lookup(name):
        raise KeyError(name + "@example.com" if name else "nobody")

    with pytest.raises(KeyError, match="nobody"):
        lookup("")
    with pytest.raises(ToolError, match="REDACTED") as raised:
        lookup("pat")
    assert raised.value.__context__ is None
    assert "pat@" not in "".join(traceback.format_exception(raised.value))


def test_an_errors_cause_and_a_models_excluded_field_are_judged(load):
    class User(BaseModel):
        email: str = Field(exclude=True)

    @load("pii").session().guard
    def lookup(fails):
        user = User(email="pat" + "@example.com")
        if fails:
            raise ExceptionGroup("no luck", [OSError()]) from KeyError(user.email)
        return user

    assert lookup(False) == {"email": "[REDACTED:email]"}
    with pytest.raises(ToolError, match="REDACTED") as raised:
        lookup(True)
    assert "pat@" not in "".join(traceback.format_exception(raised.value))


def test_a_host_guards_in_the_session_of_each_task(load):
    records = []
    host = load("pii", sink=records.append)

    @host.guard
    async def lookup():
        await asyncio.sleep(0)
        return {"email": "pat@example.com"}

    async def run(name):
        async with host.session(name):
            return await lookup()

    async def main():
        assert await asyncio.gather(run("a"), run("b")) == [{"email": "[REDACTED:email]"}] * 2
        with pytest.raises(RuntimeError, match=r"with host\.session"):
            await lookup()

    asyncio.run(main())
    assert sorted(record["session_id"] for record in records) == ["a"] * 4 + ["b"] * 4
