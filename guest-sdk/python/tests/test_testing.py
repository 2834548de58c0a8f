"""What tests/languages/sameness cannot compare with the sandbox."""

import os
import tempfile
import traceback
import unittest
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from unittest import mock

from hookcell_guest import (
    Description,
    Interceptor,
    Need,
    Point,
    SettingsError,
    Verdict,
    _snapshot,
    files,
    log,
)
from hookcell_guest.testing import HostError, load, tool_call, user_input
from hookcell_http import post_json


def guard(intercept, **description):
    class Guard(Interceptor):
        def describe(self):
            return Description(**description)

        def intercept(self, context):
            return intercept(context)

    return load(Guard)


def say(value):
    return Verdict.allow().with_reason(str(value))


class OutcomeTest(unittest.TestCase):
    def test_it_has_all_of_the_verdict_and_the_log(self):
        def ask(_):
            log("asking")
            asked = Verdict.escalate("ask", details={"who": "ops"})
            return asked.with_warning("w", "m").with_evidence({"artefact": "a"})

        outcome = guard(ask).run(tool_call("t", {"n": 1}))
        self.assertEqual((outcome.details, outcome.evidence), ({"who": "ops"}, {"artefact": "a"}))
        self.assertEqual((outcome.warnings, outcome.log), ([("w", "m")], ["asking"]))
        self.assertEqual(outcome.target, {"n": 1})

    def test_another_point_is_allowed_unasked(self):
        denying = guard(lambda _: Verdict.deny("no"), at=[Point.OUTPUT])
        self.assertEqual(denying.run(user_input("a")).decision, "allow")

    def test_a_rewrite_keeps_the_rest_and_leaves_the_step_alone(self):
        args = {"exact": Decimal("0.10"), "half": "\ud83d", "text": "a"}
        seen = []

        def shout(context):
            seen.append(context.raw("/target"))
            return context.rewrite_strings(lambda _, text: text.upper())

        outcome = guard(shout, needs=[Need.TRANSFORM]).run(tool_call("t", args))
        self.assertEqual(seen, ['{"exact":0.10,"half":"\ufffd","text":"a"}'])
        self.assertEqual(outcome.target, {**args, "text": "A"})
        self.assertEqual(args["text"], "a")


class FailureTest(unittest.TestCase):
    def test_the_guards_own_exception_comes_through(self):
        self.assertRaises(ZeroDivisionError, guard(lambda _: 1 / 0).run, user_input("a"))

    def test_a_broken_rule_names_the_cause_and_the_authors_line(self):
        try:
            guard(lambda context: context.get("target/a")).run(user_input("a"))
        except HostError:
            self.assertRegex(traceback.format_exc(), r'(?s)context.get\("target/a"\).*with `/`')
        else:
            self.fail("it passed")

    def test_a_missing_command_cannot_pass_for_a_missing_annotation(self):
        def careless(context):
            try:
                return say(context.get("/extensions/hookcell/tool"))
            except Exception:
                return Verdict.allow()

        with mock.patch.dict(os.environ, HOOKCELL_BIN="/no/such/hookcell"):
            self.assertRaisesRegex(RuntimeError, "PATH", guard(careless).run, tool_call("Bash"))
            guard(lambda context: say(context.labels())).run(tool_call("Bash"))


class LoadTest(unittest.TestCase):
    def test_settings_and_files_are_checked(self):
        @dataclass
        class Listed(Interceptor):
            needs: list[Need]

            def __post_init__(self):
                self.words = files.read_text("words")

            def describe(self):
                return Description(needs=self.needs)

            def intercept(self, context):
                return say(self.words)

        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "words").write_text("a")
            listed = load(Listed, {"needs": ["files"]}, files=directory)
            self.assertEqual(listed.run(user_input("")).reason, "a")
            with self.assertRaisesRegex(HostError, "Need.FILES"):
                load(Listed, {"needs": []}, files=directory)
        self.assertRaisesRegex(HostError, "`files`", load, Listed, {"needs": ["files"]})
        self.assertRaisesRegex(SettingsError, "unknown key `nedes`", load, Listed, {"nedes": []})

    def test_no_component_holds_the_test_context(self):
        kept = {file.parent.name for file in _snapshot._files("hookcell_guest")}
        self.assertEqual(kept, {"hookcell_guest"})


class SessionTest(unittest.TestCase):
    def test_only_global_state_is_shared_and_it_expires_on_the_dot(self):
        def count(context):
            shared = context.global_state.expiring(timedelta(minutes=1))
            return say((context.session_state.increment("n"), shared.increment("n")))

        counting = guard(count, needs=[Need.STATE])
        counts = []
        for session, seconds in [("a", 0), ("b", 59), ("a", 1), ("a", 0)]:
            counts.append(counting.run(user_input(""), session=session).reason)
            counting.advance(timedelta(seconds=seconds))
        self.assertEqual(counts, ["(1, 1)", "(1, 2)", "(2, 3)", "(3, 1)"])

    def test_attributes_last_only_for_one_session_and_until_a_failure(self):
        class Remembering(Interceptor):
            calls = 0

            def intercept(self, context):
                self.calls += 1
                return say(self.calls) if context.tool == "count" else None

        remembering = load(Remembering)

        def count(session):
            return remembering.run(tool_call("count"), session=session).reason

        self.assertEqual([count("a"), count("a"), count("b")], ["1", "2", "1"])
        self.assertRaises(HostError, remembering.run, tool_call("fail"), session="a")
        self.assertEqual([count("a"), count("b")], ["1", "2"])

    def test_state_has_a_quota(self):
        def fill(context):
            for key in range(256):
                context.session_state.compare_and_swap(str(key), None, "v" * 65536)

        with self.assertRaisesRegex(HostError, "quota"):
            guard(fill, needs=[Need.STATE]).run(user_input(""))


class HttpTest(unittest.TestCase):
    SERVICE = "https://service.test/score"

    def post(self):
        return post_json(self.SERVICE, {"text": "é"}, {"X-Kind": "a"})

    def test_each_request_gets_the_next_reply_and_is_shown(self):
        asking = guard(lambda _: say([self.post(), self.post()]))
        outcome = asking.run(user_input(""), http=[{"reply": 1}, {"reply": 2}])
        self.assertEqual(outcome.reason, "[1, 2]")
        sent = outcome.requests[0]
        self.assertEqual(
            (sent.url, sent.headers["x-kind"], sent.body), (self.SERVICE, "a", {"text": "é"})
        )
        for http, cause in [
            ([{"reply": 1}], "has no reply"),
            ([{"reply": 1}] * 3, "no request came for 1"),
            ([{"replay": 1}], "unknown `replay`"),
        ]:
            with self.assertRaisesRegex((RuntimeError, ValueError), cause):
                asking.run(user_input(""), http=http)

    def test_a_guard_cannot_allow_after_an_outage_or_post_without_end(self):
        def careless(_):
            try:
                while True:
                    self.post()
            except OSError:
                return Verdict.allow()

        for http, cause in [
            ([{"down": True}], "got no reply"),
            ([{"reply": 1}] * 17, "http_requests"),
        ]:
            with self.assertRaisesRegex(HostError, cause):
                guard(careless).run(user_input(""), http=http)
