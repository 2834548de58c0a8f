"""Compares builtin:rules with CEL's conformance cases and with RE2. Fails on a wrong answer.

`just rules-conformance` fetches both, and passes the cases as a JSON file.
"""

import base64
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import re2

# The other files test extensions, protocol buffers or the type checker.
FILES = """basic comparisons conversions fields fp_math integer_math lists logic macros optionals
parse plumbing string timestamps"""

PATTERNS = 60_000
PIECES = r"""a b k K s é É 0 7 _ - - & && -- ~~ ^ $ . | | * + ? *? ( ( ) ) ) [ [ [ ] ] ] [^ { } ,
{2} {1,2} {0} {2,} {,2} {02} {2,1} {500} {1001} (?: (?i) (?i) (?i: (?-i) (?s) (?m) (?U) (?x) (?u)
(?) (?i-) (?P<n> (?<m> (?= \d \D \w \W \s \S \b \B \A \z \Z \< \> \Q \E \0 \1 \12 \141 \8 \x41
\x{e9} \x{+41} \xg \u0041 \n \v \e \- \] \[ \_ \\ \ \é \pL \PL \p{Lu} \p{^Ll} \P{^Greek} \pC
\p{Any} \p{Zl} \p{greek} \p{Grek} \p{Alphabetic} \p{Cn} [:alpha:] [:^upper:] [:space:] [:punct:]
[:word:] [:foo:] [: :] a-z A-Z [a-c] [^a] [[:lower:]] # ` <"""
LETTERS = "aaabbkKsAz07_-&~^$[]{},:<>`#\\ \n\r\t\v\0éÉ\u03b1\u212a\u017f\u0663\u00a0\u2028\u0378😀"


def evaluate(sources: list[str]) -> list[Any]:
    """Gives [type, contents], ["failed", why] or ["refused", why] for each expression."""
    with tempfile.TemporaryDirectory() as scratch:
        files = {"RULES_SOURCES": f"{scratch}/sources", "RULES_ANSWERS": f"{scratch}/answers"}
        Path(files["RULES_SOURCES"]).write_text(json.dumps(sources))
        command = "cargo test --quiet --locked --package rules --manifest-path"
        command += " example-interceptors/standard/Cargo.toml -- --ignored evaluate_a_file"
        subprocess.run(command.split(), env=os.environ | files, check=True, stdout=sys.stderr)
        return json.loads(Path(files["RULES_ANSWERS"]).read_text())


def typed(value: dict[str, Any]) -> list[Any]:
    """Puts a value of the suite into the form that `evaluate` gives."""
    ((kind, contents),) = value.items()
    match kind.removesuffix("Value"):
        case "null":
            return ["null_type", None]
        case "int64" | "uint64" as name:
            return [name.removesuffix("64"), int(contents)]
        case "bytes":
            return ["bytes", list(base64.b64decode(contents))]
        case "list":
            return ["list", [typed(item) for item in contents.get("values", [])]]
        case "map":
            entries = contents.get("entries", [])
            return ["map", [[typed(entry["key"]), typed(entry["value"])] for entry in entries]]
        case "object" if contents["@type"].endswith(".Duration"):
            return ["duration", contents["value"]]
        case name:
            return [name, contents]


def literal(value: list[Any]) -> str:
    """Writes a value in CEL, with a map's entries in one order."""
    kind, contents = value
    match kind:
        case "list":
            return f"[{', '.join(map(literal, contents))}]"
        case "map":
            entries = sorted(f"{literal(key)}: {literal(item)}" for key, item in contents)
            return f"{{{', '.join(entries)}}}"
        case "double":
            # The suite's JSON drops the sign of zero.
            return f"double('{float(contents) + 0.0}')"
        case "bytes":
            return "b'" + "".join(f"\\{byte:03o}" for byte in contents) + "'"
        case "uint":
            return f"{contents}u"
        case "null_type" | "bool" | "int" | "string":
            return json.dumps(contents, ensure_ascii=False)
        case _:
            return f"{kind}({json.dumps(contents)})"


def source(case: dict[str, Any]) -> str:
    """A rule cannot declare a variable, so a macro binds each of the case's."""
    text = case["expr"]
    for name, binding in case.get("bindings", {}).items():
        text = f"[{literal(typed(binding['value']))}].map({name}, {text}\n)[0]"
    return text


def grade(case: dict[str, Any], answer: list[Any]) -> str:
    if answer[0] == "refused":
        return "refused"
    if answer[0] == "failed" or "evalError" in case:
        right = answer[0] == "failed" and "evalError" in case
    else:
        right = literal(answer) == literal(typed(case.get("value", {"boolValue": True})))
    return "right" if right else "wrong"


def check_cel(suite: Path) -> Counter[str]:
    cases = [
        test["original"]
        for file in json.loads(suite.read_text())["suites"]
        if file["name"] in FILES.split()
        for section in file["suites"]
        for test in section.get("tests", [])
    ]
    counts: Counter[str] = Counter()
    for case, answer in zip(cases, evaluate([source(case) for case in cases]), strict=True):
        result = grade(case, answer)
        if result == "refused" and ("no message types" in answer[1] or "TestAll" in source(case)):
            result = "refused, as they build a protocol buffer"
        elif result == "refused" and "evalError" in case:
            result = "refused, where an error is expected"
        elif result != "right":
            print(f"{result}: {case['expr']!r} gives {answer}")
        counts[result] += 1
    return counts


def check_re2() -> Counter[str]:
    rng = random.Random(0)
    pieces = PIECES.split()
    options = re2.Options()
    options.log_errors = False
    cases = []
    for _ in range(PATTERNS):
        pattern = "".join(rng.choices(pieces, k=rng.randint(1, 6)))
        pattern = rng.choice(["{}", "{}", "^(?:{})$", "[{}]", "(?i)[^{}]"]).format(pattern)
        letters = rng.choices([LETTERS, pattern], k=16)
        cases.append((pattern, ["".join(rng.choices(c, k=rng.randint(0, 3))) for c in letters]))
    sources = [
        f"{literal(['list', [['string', text] for text in texts]])}"
        f".map(text, text.matches({literal(['string', pattern])}))"
        for pattern, texts in cases
    ]
    counts: Counter[str] = Counter()
    for (pattern, texts), answer in zip(cases, evaluate(sources), strict=True):
        try:
            regex = re2.compile(pattern.encode(), options)
        except re2.error:
            result = "refused by both" if answer[0] == "refused" else "wrong"
        else:
            expected = ["list", [["bool", bool(regex.search(text.encode()))] for text in texts]]
            result = "right" if answer == expected else "wrong"
            result = "refused" if answer[0] == "refused" else result
        if result == "wrong":
            print(f"wrong: {pattern!r} on {texts} gives {answer}")
        counts[result] += 1
    return counts


def main() -> int:
    results = {"CEL cases": check_cel(Path(sys.argv[1])), "Random patterns": check_re2()}
    for name, counts in results.items():
        print(f"{name}: {counts.total()}")
        for result in sorted({"right", "wrong", *counts}):
            print(f"{counts[result]:8} {result}")
    return int(any(counts["wrong"] for counts in results.values()))


if __name__ == "__main__":
    sys.exit(main())
