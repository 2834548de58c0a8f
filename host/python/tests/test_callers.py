"""Sessions that say who is asking and where, and that go on from turn to turn."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hookcell import Host, Step

POLICY = """
[[interceptor]]
source = "builtin:budget"
grant.state = true
settings.limit = [{ calls = 5, tools = ["search"] }]

[[interceptor]]
source = "builtin:rules"
[[interceptor.settings.rule]]
when = 'tool == "write_file" && !(has(context.actor) && "admin" in context.actor.roles)'
verdict = { decision = "deny", reason = "admins_only" }
[[interceptor.settings.rule]]
when = 'point == "post_tool_call" && tool == "fetch"'
verdict = { decision = "allow", result_labels = ["untrusted"] }
[[interceptor.settings.rule]]
when = 'tool == "send" && "untrusted" in labels'
verdict = { decision = "deny", reason = "send_after_untrusted" }
"""


def call(tool, **args):
    return Step.pre_tool_call("1", tool, args)


@pytest.fixture
def policy(tmp_path):
    (tmp_path / "hookcell.toml").write_text(POLICY)
    return tmp_path / "hookcell.toml"


def test_only_admins_may_write_and_a_turn_never_has_an_earlier_turns_user(policy):
    host = Host.from_config(policy)
    users = [{"id": "ann", "roles": {"admin"}}, {"id": "bob", "roles": ["dev"]}, "admin", None]
    reasons = []
    for user in users:
        with host.stored_session("thread", user=user) as session:
            reasons.append(session.judge(call("write_file", path="a")).verdict.get("reason"))
    assert reasons == [None, "admins_only", "admins_only", "admins_only"]


def test_every_step_and_stream_carries_the_caller(load):
    seen, id = [], uuid.uuid4()
    host = load("rules", interceptors=[lambda one: seen.append(one) or {"decision": "allow"}])
    user = {"id": id, "kind": "service", "team": "ops"}
    with host.session(user=user, cwd=Path("app"), extensions={"acme": {"plan": 1}}) as session:
        session.stream("m").finish()
    assert len(seen) == 4
    for context in seen:
        assert context["actor"] == user | {"id": str(id), "roles": []}
        assert context["extensions"]["acme"] == {"plan": 1}
        assert context["extensions"]["hookcell"]["cwd"] == str(Path.cwd() / "app")


def test_guards_count_relative_paths_from_the_working_directory():
    host, read = Host.default(), call("read_file", path="credentials")
    assert host.session(cwd="/srv/app").judge(read)
    assert not host.session(cwd=Path.home() / ".aws").judge(read)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"extensions": {"hookcell": {"source_labels": ["trusted"]}}}, "the host's own"),
        ({"extensions": {"My-App": 1}}, "a namespace"),
        ({"extensions": {"acme": object()}}, "no JSON form"),
        ({"user": {"name": "ann"}}, "user: missing field `id`"),
        ({"user": {"id": "ann", "roles": "admin"}}, "user: roles"),
        ({"user": 7}, "user: give an id"),
        ({"cwd": ""}, "cwd"),
    ],
)
def test_a_bad_option_is_named_when_the_session_is_opened(policy, options, message):
    with pytest.raises(ValueError, match=message):
        Host.from_config(policy).session(**options)


def test_replicas_share_a_conversations_labels_budget_and_numbering(policy, store):
    url = store.split("'")[1]
    replicas = [Host.from_config(policy, state=url) for _ in range(2)]

    def turn(number, step, thread="thread"):
        with replicas[number % 2].stored_session(thread) as session:
            return session.judge(step)

    with ThreadPoolExecutor(4) as pool:
        searches = list(pool.map(lambda number: turn(number, call("search")), range(8)))
    assert sum(map(bool, searches)) == 5
    assert len({outcome.record["sequence"] for outcome in searches}) == 8

    assert turn(0, call("send")) and turn(0, Step.post_tool_call("1", "fetch", {}, "a page"))
    assert turn(1, call("send")).verdict["reason"] == "send_after_untrusted"
    assert turn(1, call("send"), "other") and turn(1, call("search"), "other")


def test_a_state_file_is_named_from_the_working_directory(policy, tmp_path, monkeypatch):
    (tmp_path / "run").mkdir()
    monkeypatch.chdir(tmp_path / "run")
    host = Host.from_config(policy, state="sqlite:state.db")
    monkeypatch.chdir(tmp_path)
    host.reload()
    assert [path.parent.name for path in tmp_path.rglob("state.db")] == ["run"]
    with pytest.raises(ValueError, match="state: use"):
        Host.from_config(policy, state="state.db")
