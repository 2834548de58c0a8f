"""Runs the cases in a language's test context, then holds the real sandbox to those results.

Usage: HOOKCELL_BIN=… python check.py python|javascript.
The Python suite guest and those of tests/http must be built.
"""

import contextlib
import io
import json
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from cases import FAILED, OF_ONE_LANGUAGE, ORIGINS, POSTING, SHARED, TOOLS, Case

HERE = Path(__file__).resolve().parent
HOOKCELL = os.environ["HOOKCELL_BIN"]
NEEDS = {True: ["state", "files", "transform"], False: []}
JAVASCRIPT_GUEST = """\
import { probe } from "./probe.js";
import suite from "./suite.js";

export default {
  configure: suite.configure,
  needs: NEEDS,
  intercept: (context, tag) => probe(context) ?? suite.intercept(context, tag),
};
"""

Result = Table = dict[str, Any]


def make_files(scratch: Path) -> Path:
    files = scratch / "files"
    (files / "sub").mkdir(parents=True)
    texts = {
        "a.txt": "a",
        "sub/b.txt": "b",
        "bom.txt": "\ufeffé",
        "../outside.txt": "o",
        "large": "",
    }
    for name, text in texts.items():
        (files / name).write_text(text, encoding="utf-8")
    os.truncate(files / "large", (16 << 20) + 1)
    links = {"inside": "a.txt", "sub/up": "../a.txt", "linked": "sub", "outside": "../outside.txt"}
    links |= {"absolute": str(files / "a.txt"), "loop": "loop", "dangling": "none"}
    for name, place in links.items():
        (files / name).symlink_to(place)
    return files


def in_python(cases: list[Case], project: Path, settings: Table, options: Table) -> list[Result]:
    sys.path += [str(project), str(project / "sdk")]
    from hookcell_guest import testing
    from hookcell_guest._interceptor import exported

    runpy.run_path(str(project / "plugin.py"))

    def step_of(keys: dict[str, Any]) -> testing.Step:
        match keys:
            case {"tool": tool, "args": args, "result": value}:
                return testing.tool_result(tool, value, args=args, is_error="is_error" in keys)
            case {"tool": tool, "args": args}:
                return testing.tool_call(tool, args)
        [(key, value)] = keys.items()
        return {
            "startup": testing.agent_startup,
            "input": testing.user_input,
            "messages": testing.model_call,
            "response": testing.model_response,
            "output": testing.agent_output,
            "shutdown": testing.agent_shutdown,
        }[key](value)

    guards, results = {}, []
    for case in cases:
        if case.session is None or case.session not in guards:
            guards[case.session] = testing.load(exported[-1], settings, **options)
        guard, step = guards[case.session], step_of(case.step)
        try:
            with contextlib.redirect_stderr(io.StringIO()):
                outcome = guard.run(
                    step, session=case.session or "test", extensions=case.extensions, http=case.http
                )
            results.append(asdict(outcome))
        except Exception as error:
            results.append({"failure": getattr(error, "reason", FAILED), "error": repr(error)})
        guard.advance(timedelta(milliseconds=case.wait_ms))
    return results


def in_node(cases: list[Case], project: Path, settings: Table, options: Table) -> list[Result]:
    def parse_int(digits: str) -> object:
        return int(digits) if abs(int(digits)) < 2**53 else {"bigint": digits}

    job = json.dumps({"cases": list(map(asdict, cases)), "settings": settings, "options": options})
    shutil.copy(HERE / "native.js", project)
    command = ["node", "--import", "./sdk/testing/register.js", "native.js"]
    answer = run(command, project, json.dumps(json.loads(job, parse_int=parse_int)))
    return json.loads(answer, object_hook=lambda it: int(it["bigint"]) if "bigint" in it else it)


def javascript_project(project: Path, needs: list[str]) -> Path:
    """Build the suite guest for every point, with these needs: JavaScript fixes them early."""
    suite = HERE.parent / "javascript"
    shutil.copytree(suite, project, ignore=shutil.ignore_patterns(".build", "dist"))
    (project / "index.js").rename(project / "suite.js")
    (project / "index.js").write_text(JAVASCRIPT_GUEST.replace("NEEDS", json.dumps(needs)))
    run([HOOKCELL, "build"], project)
    return project


def run(command: list[str], directory: Path, text: str = "") -> str:
    ended = subprocess.run(
        command, cwd=directory, input=text, capture_output=True, encoding="utf-8"
    )
    if ended.returncode:
        sys.exit(f"{command} failed:\n{ended.stdout[-20000:]}\n{ended.stderr[-4000:]}")
    return ended.stdout


def toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml(key)} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def table(header: str, keys: dict[str, Any]) -> str:
    lines = (f"{key} = {toml(value)}\n" for key, value in keys.items() if value is not None)
    return f"[[{header}]]\n{''.join(lines)}\n"


def case_table(case: Case, result: Result) -> str:
    """Write a case that expects of the sandbox all that the test context gave."""
    keys = {"name": case.name, "session": case.session, **case.step, "extensions": case.extensions}
    keys["http"] = case.http
    if "requests" in result:
        sent = [{"url": one["url"], "request": one["body"]} for one in result["requests"]]
        keys["http"] = [one | reply for one, reply in zip(sent, case.http, strict=True)]
    if "response" in keys:
        target = {"content": keys.pop("response"), "tool_calls": [], "finish_reason": "stop"}
        context = {
            "spec": "agent-hooks/0.1",
            "interception_point": "post_model_call",
            "timestamp": "2026-01-01T00:00:00Z",
            "sequence": 0,
            "agent": {"id": "agent", "framework": "hookcell"},
            "session": {"id": "test"},
            "target": target,
            "model": {"id": "test"},
            "response": target,
            "extensions": keys.pop("extensions"),
        }
        keys["context"] = json.dumps(context, separators=(",", ":"))
    if "failure" in result:
        return table("case", {**keys, "expect": "failure", "reason": result["failure"]})
    keys |= {key: result.get(key) for key in ["reason", "message", "labels"]}
    if result["decision"] != "deny":
        keys["target_json"] = json.dumps(result["target"])
    return table("case", {**keys, "expect": result["decision"]})


def check_suite(language: str, has_needs: bool, scratch: Path) -> None:
    cases = [case for case in SHARED + OF_ONE_LANGUAGE[language] if case.has_needs == has_needs]
    settings: dict[str, Any] = {"tag": "!"}
    if language == "python":
        project = HERE.parent / "python"
        settings["probe_needs"] = NEEDS[has_needs]
    else:
        project = javascript_project(scratch / "project", NEEDS[has_needs])
    check(language, project, settings, cases, scratch)


def check_posting(language: str, scratch: Path) -> None:
    guests = HERE.parent.parent / "http"
    if language == "python":
        project = guests / "post-python"
    else:
        project = scratch / "project"
        shutil.copytree(
            guests / "post-typescript", project, ignore=shutil.ignore_patterns(".build")
        )
    check(language, project, {}, POSTING, scratch)


def check(language: str, project: Path, settings: Table, cases: list[Case], scratch: Path) -> None:
    options = {"files": str(make_files(scratch)), "tools": TOOLS, "origins": ORIGINS}
    natively = in_python if language == "python" else in_node
    results = natively(cases, project, settings, options)
    pairs = list(zip(cases, results, strict=True))
    wrong = [
        f"{case.name}: expected {case.expect}, got {str(result)[:500]}"
        for case, result in pairs
        if case.expect != result.get("failure", result.get("decision"))
    ]
    if wrong:
        sys.exit("\n".join(wrong))

    [component] = (project / "dist").glob("*.wasm")
    guest = {"source": str(component), "settings": settings, "timeout_ms": 60_000}
    guest["grant"] = {"state": True, "files": options["files"], "transform": True, "http": ORIGINS}
    policy = table("interceptor", guest) + "".join(table("tool", tool) for tool in TOOLS)
    (scratch / "hookcell.toml").write_text(policy, encoding="utf-8")
    (scratch / "cases.toml").write_text("".join(case_table(*pair) for pair in pairs), "utf-8")
    said = run([HOOKCELL, "test"], scratch)
    if f"{len(cases)} passed, 0 failed" not in said:
        sys.exit(said)
    print(f"{language}: {len(cases)} cases agree")


if __name__ == "__main__":
    language = sys.argv[1]
    parts = [partial(check_suite, language, has_needs) for has_needs in NEEDS]
    for part in [*parts, partial(check_posting, language)]:
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch).resolve())
