"""The steps that a test context and the real host must judge alike."""

import json
from dataclasses import dataclass, field
from typing import Any

FAILED = "host_error:interceptor_failed"
INVALID = "host_error:verdict_invalid"
BAD_TRANSFORM = "host_error:transform_invalid"
FORBIDDEN = "host_error:transform_target_forbidden"
BAD_CONTEXT = "host_error:context_invalid"

WIDE = 2**62 + 1
ORIGINS = ["https://service.test", "http://localhost:8181"]
TOOLS = [{"name": "publish", "write": ["report"]}]


@dataclass
class Case:
    name: str
    expect: str
    """A decision, or the reason of the host's own deny."""
    step: dict[str, Any]
    """The keys of a case in cases.toml. `response` stands for a context at `post_model_call`."""
    session: str | None = None
    has_needs: bool = True
    wait_ms: int = 0
    """How long the guest waits, by which the test context's clock is then moved on."""
    extensions: dict[str, Any] = field(default_factory=dict)
    http: list[dict[str, Any]] = field(default_factory=list)

    def __post_init__(self) -> None:
        # `hookcell test` sorts the keys of a TOML table.
        self.step = json.loads(json.dumps(self.step, sort_keys=True))


def call(tool: str = "any", /, **args: object) -> dict[str, Any]:
    return {"tool": tool, "args": args}


def probed(name: str, expect: str, *actions: list[Any], **keys: Any) -> Case:
    """A case in which the guest takes these actions, and then builds `verdict` call by call."""
    script = json.dumps({"actions": actions, "verdict": keys.pop("verdict", [])})
    extensions = {**keys.pop("extensions", {}), "probe": script}
    return Case(name, expect, keys.pop("step", call()), extensions=extensions, **keys)


def answering(name: str, expect: str, *verdict: list[Any], **keys: Any) -> Case:
    return probed(name, expect, verdict=verdict, **keys)


def state(method: str, *arguments: object, scope: str = "session", ttl: int = 0) -> list[Any]:
    return ["state", scope, ttl, method, *arguments]


def nested(levels: int) -> object:
    return [nested(levels - 1)] if levels else 0


POINTS = {
    "agent_startup": {"startup": ["search"]},
    "input": {"input": "hello"},
    "pre_model_call": {
        "messages": [{"role": "user", "content": "hi"}, {"role": "a", "tool_calls": []}]
    },
    "post_model_call": {"response": "hi"},
    "pre_tool_call": call(query="q"),
    "post_tool_call": {**call(query="q"), "result": ["found"], "is_error": True},
    "output": {"output": "bye"},
    "agent_shutdown": {"shutdown": "error"},
}
MEMBERS = ["target", "agent", "session", "spec", "model", "tool_call", "tool_result", "messages"]
ODD = call(**{"a/b": {"~": ["x", 1.5, True, {"": 'é"\n😀\x7f'}]}, "list": ["p", "q"], "n": 0})
POINTERS = [
    *["/target", "/target/a~1b/~0", "/target/a~1b/~0/3/", "/target/n", "/target/n/0", "/target/"],
    *[
        f"/target/list/{token}"
        for token in ["0", "01", "2", "-", "-1", "+1", "length", "0/0", "\u0661"]
    ],
    *["/target/constructor", "/target/__proto__", "/nothing/here"],
]
PATHS = {
    "transform": [
        "$target.n",
        '$target["n"]',
        "$target.list[1]",
        "$target.list[01]",
        "$policy_target.n",
    ],
    BAD_TRANSFORM: [
        *["$target", "$target.new", "$target.list[2]", "$target.list.0", "$target[0]", "$target."],
        *['$target["a/b"]', "$target.n.m", "$targets", "$target.list[-1]", "$target.list[0][0]"],
        *["$target.list.length", "$target.constructor", "$target.é", "$target.n\n"],
    ],
    FORBIDDEN: ["/target/n", "n", ""],
    INVALID: ["$target" + ".n" * 512],
}
FILES = [
    *[
        "a.txt",
        "./a.txt",
        "sub/../a.txt",
        "sub//b.txt",
        "bom.txt",
        "inside",
        "sub/up",
        "linked/b.txt",
    ],
    *[
        "",
        ".",
        "sub",
        "sub/",
        "a.txt/",
        "a.txt/.",
        "a.txt/x",
        "none",
        "none/../a.txt",
        "a\0",
        "large",
    ],
    *[
        "../files/a.txt",
        "../outside.txt",
        "../none",
        "outside",
        "absolute",
        "loop",
        "dangling",
        "/",
    ],
]
ANNOTATION = "/extensions/hookcell/tool"
OWN = ["raw", "/extensions/hookcell"]
SHUTDOWN = POINTS["agent_shutdown"]


def suite() -> list[Case]:
    """The tools of the suite that every language passes."""
    tools = {
        "allow": ["allow", "annotate", "header", "count", "count", "swap", "swap", "header"],
        "deny": ["deny", "echo"],
        "escalate": ["escalate"],
        "transform": ["transform", "tag"],
        FAILED: ["throw"],
    }
    return [
        Case(f"the suite's {tool}", expect, call(tool, n=0, text="é", id=WIDE), session="suite")
        for expect, names in tools.items()
        for tool in names
    ]


def reading() -> list[Case]:
    members = [["raw", f"/{member}"] for member in MEMBERS]
    reads = ["raw", "text", "children", "strings"]
    return [
        *(
            probed(
                f"the context at {point}",
                "allow",
                ["header"],
                ["children", ""],
                *members,
                step=step,
            )
            for point, step in POINTS.items()
        ),
        *(
            probed(f"reading {pointer}", "allow", *([read, pointer] for read in reads), step=ODD)
            for pointer in POINTERS
        ),
        *(
            probed(f"{read} of {pointer}", FAILED, [read, pointer])
            for read in reads
            for pointer in ["target", "/target/~2", "/nothing/~"]
        ),
        probed("a trap cannot be caught", FAILED, ["catch", ["raw", "target"]]),
        probed("a pointer that is no string", FAILED, ["raw", 1]),
        probed(
            "wide integers",
            "allow",
            ["raw", "/tool_call"],
            step=call(a=[WIDE, -(2**53), 2**53 - 1]),
        ),
        probed("arguments that are no object", BAD_CONTEXT, step={"tool": "any", "args": [1]}),
        probed("a tool with no name", BAD_CONTEXT, step=call("")),
        probed("a message with no role", BAD_CONTEXT, step={"messages": [{"content": "a"}]}),
        probed("a shutdown with an odd reason", BAD_CONTEXT, step={"shutdown": "bored"}),
        probed("logging within the limit", "allow", ["log", 1 << 19]),
        probed("logging past the limit", FAILED, ["log", (1 << 20) + 1]),
    ]


def annotations() -> list[Case]:
    given = {"hookcell": {"tool": {"command": "/tool_call/args/line"}}}
    return [
        probed("a shell", "allow", ["raw", ANNOTATION], step=call("Bash", command="make")),
        probed(
            "a file tool",
            "allow",
            OWN,
            step=call("mcp__fs__move_file", source="a", destination="b"),
        ),
        probed(
            "a result",
            "allow",
            ["text", f"{ANNOTATION}/files/0/path"],
            step={**call("Read", file_path="a"), "result": "text"},
        ),
        probed(
            "an operator's tool", "allow", ["strings", ANNOTATION], step=call("publish", report="r")
        ),
        probed("a caller's own", "allow", OWN, step=call("job", line="make"), extensions=given),
        probed("an unknown tool", "allow", OWN),
    ]


def verdicts() -> list[Case]:
    def sized(name: str, limit: int, make: Any) -> list[Case]:
        return [
            answering(f"{name} at the limit", "allow", *make(limit)),
            answering(f"{name} past the limit", INVALID, *make(limit + 1)),
        ]

    return [
        *sized("a reason", 256, lambda n: [["with_reason", "é" + "r" * (n - 2)]]),
        *sized("a message", 16384, lambda n: [["with_message", "m" * n]]),
        *sized("a label", 256, lambda n: [["with_label", "l" * n]]),
        *sized("labels", 64, lambda n: [["with_label", "l"]] * n),
        *sized("warnings", 64, lambda n: [["with_warning", "r", "m"]] * n),
        *sized("a warning's reason", 256, lambda n: [["with_warning", "r" * n, "m"]]),
        *sized("a warning's message", 16384, lambda n: [["with_warning", "r", "m" * n]]),
        *sized(
            "evidence", 10240, lambda n: [["with_evidence", {"artefact": "é" + "a" * (n - 17)}]]
        ),
        answering("a reserved reason", INVALID, ["deny", "host_error:x"]),
        answering("a reason that only warnings may not have", "deny", ["deny", "host_warning:x"]),
        answering("a reserved warning", INVALID, ["warn", "host_warning:x", "m"]),
        answering(
            "pointers",
            "allow",
            ["with_evidence", {"artefact": None, "verification_pointers": {"a": "b"}}],
        ),
        answering("other evidence", INVALID, ["with_evidence", {"note": "a"}]),
        answering(
            "a pointer that is a number",
            INVALID,
            ["with_evidence", {"verification_pointers": {"a": 1}}],
        ),
    ]


def transforms() -> list[Case]:
    wide = call(id=WIDE, text=str(WIDE), n=0)
    refused = {"agent_startup": FORBIDDEN, "agent_shutdown": FORBIDDEN, "input": BAD_TRANSFORM}
    return [
        *(
            answering(f"the path {path[:30]!r}", expect, ["transform", path, [None]], step=ODD)
            for expect, paths in PATHS.items()
            for path in paths
        ),
        *(
            answering(
                f"rewriting at {point}", refused.get(point, "transform"), ["rewrite"], step=step
            )
            for point, step in POINTS.items()
        ),
        *(
            answering(
                f"an empty target at {point}", expect, ["transform", "$target", {}], step=step
            )
            for point, step in POINTS.items()
            for expect in ["transform" if "tool" in point else refused.get(point, BAD_TRANSFORM)]
        ),
        answering("rewriting under odd keys", "transform", ["rewrite"], step=ODD),
        answering(
            "a result of null",
            "transform",
            ["transform", "$target", None],
            step=POINTS["post_tool_call"],
        ),
        answering(
            "wide integers come back", "transform", ["transform", "$target.n", str(WIDE)], step=wide
        ),
        answering("a new wide integer", BAD_CONTEXT, ["transform", "$target.n", 2**53], step=wide),
        answering("half a pair in a key", INVALID, ["transform", "$target", {"\ud83d": 1}]),
        *(
            answering(
                f"a value of {levels} levels",
                expect,
                ["transform", "$target.n", nested(levels)],
                step=wide,
            )
            for levels, expect in [(125, "transform"), (126, BAD_TRANSFORM), (129, INVALID)]
        ),
    ]


def sessions() -> list[Case]:
    labelled = {"hookcell": {"source_labels": ["given", "b"]}}
    everything = [["labels"], ["header"], state("get", "k"), state("get", "k", scope="global")]
    stored = [state("increment", "k"), state("increment", "k", scope="global")]
    started = POINTS["agent_startup"]

    def at(cwd: str, step: dict[str, Any] = POINTS["input"]) -> Case:
        keys = {"step": step, "session": "moving", "extensions": {"hookcell": {"cwd": cwd}}}
        return probed(f"the project in {cwd}", "allow", OWN, **keys)

    return [
        answering("labels are kept", "allow", *(["with_label", x] for x in "aba"), session="l"),
        answering("not of a deny", "deny", ["deny", "r"], ["with_label", "c"], session="l"),
        answering(
            "nor of a question", "escalate", ["escalate", "r"], ["with_label", "d"], session="l"
        ),
        probed(
            "they follow the caller's",
            "allow",
            ["labels"],
            *stored,
            session="l",
            extensions=labelled,
        ),
        probed("a failed call's writes stay", FAILED, *stored, ["raw", "x"], session="l"),
        probed("a shutdown sees all", "allow", *everything, step=SHUTDOWN, session="l"),
        probed("and ends the session", "allow", *everything, session="l"),
        answering("a denied start-up", "deny", ["deny", "r"], step=started, session="s"),
        probed("blocks what follows", "host_error:adapter_unsupported", session="s"),
        probed("until one passes", "allow", step=started, session="s"),
        probed("and then does not", "allow", ["header"], session="s"),
        *(at("/p"), at("/p/src"), at("/q"), at("/p/src", started), at("/pq", started)),
    ]


def keeping_state() -> list[Case]:
    def swap(*arguments: object, ttl: int = 0) -> list[Any]:
        return state("compare_and_swap", *arguments, ttl=ttl)

    hour = 3_600_000
    keys = ["short", "long", "renewed", "lasting"]
    return [
        probed(
            "swapping",
            "allow",
            swap("k", "a", "b"),
            swap("k", None, ""),
            swap("k", None, "c"),
            state("get", "k"),
            swap("k", "", None),
            state("get", "k"),
        ),
        probed(
            "counting",
            "allow",
            swap("k", None, "-5"),
            state("increment", "k", 7),
            state("get", "k"),
        ),
        *(
            probed(f"counting on {text!r}", FAILED, swap("k", None, text), state("increment", "k"))
            for text in ["", "a", "01", "+1", "-0", "1.0", str(2**63 - 1), str(2**63)]
        ),
        probed("the longest key and value", "allow", swap("k" * 1024, None, "v" * 65536)),
        probed("a longer key", FAILED, state("get", "k" * 1025)),
        probed("a longer value", FAILED, swap("k", None, "v" * 65537)),
        probed("the most calls", "allow", ["repeat", 1000, state("get", "k")]),
        probed("one call more", FAILED, ["repeat", 1001, state("get", "k")]),
        probed(
            "writing with an expiry",
            "allow",
            state("increment", "short", ttl=500),
            state("increment", "short", ttl=hour),
            state("increment", "long", ttl=hour),
            swap("renewed", None, "a", ttl=500),
            swap("renewed", "a", "b"),
            state("increment", "lasting"),
            state("increment", "lasting", ttl=1),
            session="t",
        ),
        probed("time passes", "allow", ["wait", 600], wait_ms=600, session="t"),
        probed(
            "only the short one is gone", "allow", *(state("get", key) for key in keys), session="t"
        ),
    ]


def needs() -> list[Case]:
    return [
        *(probed(f"the file {path!r}", "allow", ["file", path]) for path in FILES),
        probed("a path past the limit", FAILED, ["file", "a/" * 2049]),
        probed("reading needs nothing", "allow", ["raw", "/target"], has_needs=False),
        probed("undeclared state", FAILED, ["catch", state("get", "k")], has_needs=False),
        probed("undeclared files", FAILED, ["file", "a.txt"], has_needs=False),
        answering("an undeclared transform", FAILED, ["transform", "$target", {}], has_needs=False),
    ]


SHARED = [
    *suite(),
    *reading(),
    *annotations(),
    *verdicts(),
    *transforms(),
    *sessions(),
    *keeping_state(),
    *needs(),
]

_ABSENT_GLOBALS = ["process", "Buffer", "fetch", "crypto", "Intl", "setTimeout", "structuredClone"]
_FAILING = (
    "nothing look_alike promise rejection floating floating_rejection throw_null not_a_number"
)
_ALLOWED = "half_reason console unicode encoding expiring"
OF_ONE_LANGUAGE = {
    "python": [Case("late", "allow", call("late")), Case("exit", FAILED, call("exit"))],
    "javascript": [
        probed("the globals", "allow", ["globals", *_ABSENT_GLOBALS, "atob", "TextEncoder"]),
        *(Case(tool, FAILED, call(tool, n=1)) for tool in _FAILING.split()),
        *(Case(tool, "allow", call(tool)) for tool in _ALLOWED.split()),
        *(
            Case(tool, "transform", call(tool, text="a😀"))
            for tool in ["half_rewrite", "half_value"]
        ),
    ],
}


def posting(url: str, expect: str, *replies: dict[str, Any], text: str = "é") -> Case:
    return Case(f"{url}: {replies}"[:100], expect, call(url=url, text=text), http=list(replies))


# For the guests of tests/http, which post the target to its `url` and answer with the reply.
_GRANTED = ["https://service.test", "HTTPS://Service.test:443/a?b#c", "http://localhost:8181/"]
_REFUSED = [
    *[
        "https://other.test/",
        "http://service.test/",
        "https://service.test:444/",
        "ftp://service.test/",
    ],
    *[
        "https://service.test.other.test/",
        "https://service.test@other.test/",
        "https://a@service.test/",
        "/a",
    ],
]
POSTING = [
    *(posting(url, "transform", {"reply": {"risk": [0.5, "é"]}}) for url in _GRANTED),
    *(posting(url, FAILED) for url in _REFUSED),
    posting(ORIGINS[0], "transform", {"status": 201, "reply_text": '{"a": null}'}),
    posting(ORIGINS[0], "deny", {"status": 503, "reply": {}}),
    posting(ORIGINS[0], "deny", {"status": 302}),
    posting(ORIGINS[0], "deny", {"down": True}),
    posting(ORIGINS[0], FAILED, {"reply_text": "<html>"}),
    posting(ORIGINS[0], FAILED, {"status": 204}),
    posting(ORIGINS[0], FAILED, {"reply_text": "{}" + " " * (8 << 20)}),
]
