"""The Python guest of the suite that every language passes. The tool's name picks what it does."""

import random
import re
from dataclasses import dataclass
from datetime import datetime
from typing import NoReturn

from hookcell_guest import (
    Context,
    Description,
    Interceptor,
    Need,
    Point,
    Verdict,
    export,
    files,
    log,
)
from probe import probe


def explode() -> NoReturn:
    raise RuntimeError("boom")


def read_file(path: str) -> Verdict:
    try:
        return Verdict.allow().with_reason(files.read_text(path))
    except FileNotFoundError:
        return Verdict.deny("not_found")
    except PermissionError:
        return Verdict.deny("refused")
    except files.FileTooLargeError:
        return Verdict.deny("too_large")


def import_late() -> str:
    """Use modules that nothing has imported by the time of the snapshot."""
    from late.answer import ANSWER

    day = datetime.strptime("2 March 2024", "%d %B %Y").date()
    return f"{ANSWER}:{day}:{'bücher.example'.encode('idna').decode()}"


@export
@dataclass
class Suite(Interceptor):
    tag: str
    probe_needs: list[Need] | None = None
    """Makes it the guest of ../sameness, which is called at every point."""

    def describe(self) -> Description:
        if self.probe_needs is not None:
            return Description(needs=self.probe_needs)
        return Description(at=[Point.PRE_TOOL_CALL], needs=[Need.STATE, Need.FILES, Need.TRANSFORM])

    def intercept(self, context: Context) -> Verdict:
        if self.probe_needs is not None and (probed := probe(context)):
            return probed
        allow = Verdict.allow()
        match context.tool:
            case "allow":
                return allow
            case "deny":
                return Verdict.deny("denied", "not today")
            case "escalate":
                return Verdict.escalate("ask", details={"who": "ops"})
            case "transform":
                return Verdict.transform("$target.n", 1)
            case "annotate":
                warned = Verdict.warn("careful", "mind the gap")
                return warned.with_label("seen").with_evidence({"artefact": "sha256:00"})
            case "throw":
                log("about to fail")
                explode()
            case "echo":
                return Verdict.deny("echo", context.text("/target/text"))
            case "header":
                labels = ",".join(context.labels())
                return allow.with_reason(f"{context.session_id}:{context.sequence}:{labels}")
            case "tag":
                tagged = context.rewrite_strings(lambda _, text: text + self.tag) or allow
                seen = context.text("/target/text")
                return tagged if seen is None else tagged.with_reason(seen)
            case "count":
                return allow.with_reason(str(context.session_state.increment("n")))
            case "swap":
                swapped = context.global_state.compare_and_swap("k", None, "v")
                return allow.with_reason(f"{str(swapped).lower()}:{context.global_state.get('k')}")
            case "file":
                return read_file(context.get("/target/path"))
            case "big":
                for _ in range(context.get("/target/times")):
                    context.raw("")
                return allow.with_reason("read")
            # The rest is particular to Python: see cases.toml.
            case "late":
                return allow.with_reason(import_late())
            case "random":
                return allow.with_reason(str(random.getrandbits(64)))
            case "slashless":
                return allow.with_reason(str(context.text("target.text")))
            case "stall":
                return allow.with_reason(str(re.fullmatch("(a+)+b", "a" * 99)))
            case "exit":
                raise SystemExit(0)
            case _:
                raise ValueError("the suite has no such tool")
