"""Deferred questions, and who answered."""

import json
import pickle
import subprocess
from pathlib import Path

import pytest

from hookcell import Blocked, Step

ROOT = Path(__file__).parents[3]
PAY = Step.pre_tool_call("1", "pay", {"amount": 900})


def test_a_pending_question_is_told_from_a_deny_and_its_retry_passes_once(load, store, tmp_path):
    session = load("rules", top=store + "approval.resolver = 'deferred'").session("s")
    assert session.judge(Step.pre_tool_call("1", "wire", {})).question is None
    with pytest.raises(Blocked) as raised:
        session.emit(PAY)
    question = pickle.loads(pickle.dumps(raised.value)).question
    assert session.judge(PAY).question == question

    command = [ROOT / "target/debug/hookcell", "approvals", "approve", question]
    subprocess.run(command, cwd=tmp_path, env={"HOME": tmp_path}, check=True)
    assert session.emit(PAY) == {"amount": 900}
    assert session.judge(PAY).question not in (None, question)


def test_the_log_names_whom_a_resolver_names(load, tmp_path):
    host = load("rules", top="audit.path = 'log'", resolver=lambda it: it.approve().by("dana"))
    host.session("s").emit(PAY)
    last = (tmp_path / "log").read_text().splitlines()[-1]
    assert json.loads(last)["approval"] == {"by": "dana"}
