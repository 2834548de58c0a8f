"""The table of cases that every adapter must decide alike."""

import tomllib
from pathlib import Path

import pytest

from hookcell import Host, Step

TABLE = (Path(__file__).parents[3] / "tests/cases/parity.toml").read_text()
NAMES = [case["name"] for case in tomllib.loads(TABLE)["case"]]


def build(row):
    """The step that a row of the table stands for, and its target."""
    args = row.get("args", {})
    if "startup" in row:
        return Step.agent_startup(), {"tools_registered": []}
    if "shutdown" in row:
        return Step.agent_shutdown(), {"reason": "completed"}
    if "messages" in row:
        return Step.pre_model_call("model", row["messages"]), row["messages"]
    if "result" in row:
        return Step.post_tool_call("1", row["tool"], args, row["result"]), row["result"]
    return Step.pre_tool_call("1", row["tool"], args), args


@pytest.mark.parametrize("index", range(len(NAMES)), ids=NAMES)
def test_the_package_gives_the_verdicts_of_the_table(index, tmp_path):
    project, policy = tmp_path / "shop", tmp_path / "policy"
    table = tomllib.loads(TABLE.replace("{project}", str(project)).replace("{policy}", str(policy)))
    case = table["case"][index]
    if why := case.get("except", {}).get("python"):
        pytest.skip(why)
    policy.mkdir()
    (policy / "approve.py").touch()
    config = policy / "hookcell.toml"
    config.write_text("audit.path = 'audit.jsonl'\n" + table["policies"][case["policy"]])
    rows = case["steps"]
    if "startup" not in rows[0]:
        rows.insert(0, {"startup": True, "expect": "allow"})

    session = Host.from_config(config).session("parity")
    for row in rows:
        step, target = build(row)
        extensions = {"hookcell": {"cwd": row.get("cwd", str(project))}}
        outcome = session.judge(step.with_members(extensions=extensions))
        decision = "escalate" if "approval" in outcome.verdict else outcome.verdict["decision"]
        assert (decision, outcome.verdict.get("reason")) == (row["expect"], row.get("reason")), row
        assert outcome.proceeds == (row["expect"] in ("allow", "transform")), row
        if outcome.proceeds:
            assert outcome.target == row.get("target", target), row
