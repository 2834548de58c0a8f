"""Plays every scenario through every framework. README.md describes the data."""

import importlib
import itertools
import json
import os
from pathlib import Path

import pytest
from scenario import DATA, Shown, setup_for
from scripted_model import joined

import hookcell

DRIVERS = {
    path.stem.removeprefix("driver_"): importlib.import_module(path.stem).Driver
    for path in sorted(Path(__file__).parent.glob("driver_*.py"))
}
MODES = slice(None if os.environ.get("HOOKCELL_ALL_MODES") else 2)
RUNS = [(name, mode) for name, driver in DRIVERS.items() for mode in driver.modes[MODES]]
RESOLVERS = {"approve": lambda asked: asked.approve(), "reject": lambda asked: asked.reject()}


@pytest.mark.parametrize("scenario", DATA["scenarios"], ids=lambda it: it["name"].replace(" ", "_"))
@pytest.mark.parametrize(("framework", "mode"), RUNS)
def test_scenario(framework, mode, scenario, model, policy):
    for need in scenario.get("needs", []):
        if why := DRIVERS[framework].lacks.get(need):
            pytest.skip(why)
    ran, records, driver = [], [], None

    def start():
        host = None
        if scenario["policy"]:
            host = policy(
                *scenario["policy"],
                mode=scenario.get("mode", "enforce"),
                resolver=RESOLVERS.get(scenario.get("resolver")),
                sink=records.append,
            )
        return DRIVERS[framework](host, setup_for(scenario, model.url, ran))

    for turn in scenario["turns"]:
        driver = start() if driver is None or turn.get("restart") else driver
        ran.clear()
        records.clear()
        shown = play(driver, mode, turn, model)
        assert sorted(map(json.dumps, ran)) == sorted(map(json.dumps, turn.get("ran", [])))
        check_texts(turn, model.received(), str(shown), driver.stored(), json.dumps(records))
        check_records(turn, records)


def play(driver, mode, turn, model):
    shown, streams = Shown(), "stream" in mode
    model.script(turn["replies"], shown.deltas.arrived if streams else None)
    answer = reason = None
    try:
        answer = driver.turn(
            turn["say"],
            mode=mode,
            conversation=turn.get("conversation", "chat"),
            user=turn.get("user"),
            shown=shown,
        )
    except hookcell.Blocked as blocked:
        reason = blocked.verdict["reason"]
        shown.events.append(blocked)
    shown.events.append(answer)
    assert reason == turn.get("blocked")
    assert (model.replies, len(model.requests)) == ([], len(turn["replies"]))
    assert not model.reader_was_late, "nothing was shown before the stream's end"
    if "answer" in turn:
        assert answer == joined(turn["answer"])
        if streams and isinstance(answer, str):
            assert "".join(shown.deltas).endswith(answer)
    return shown


def check_texts(turn, received, shown, stored, recorded):
    for text, has, lacks in [
        (received, "model_got", "model_lacks"),
        (shown, "user_saw", None),
        (stored, "stored", "stored_lacks"),
        (recorded, "recorded", None),
    ]:
        for wanted in turn.get(has, []):
            assert wanted in text, has
        for unwanted in turn.get(lacks, []) + turn.get("nowhere", []):
            assert unwanted not in text, f"not in {has}"


def check_records(turn, records):
    if "points" in turn:
        points = [record["interception_point"] for record in records]
        assert [point for point, _ in itertools.groupby(points)] == turn["points"]
    if "sessions" in turn:
        assert len({record["session_id"] for record in records}) == turn["sessions"]
