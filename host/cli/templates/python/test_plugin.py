from hookcell_guest.testing import load, tool_call
from plugin import Guard


def test_only_a_listed_tool_is_blocked() -> None:
    guard = load(Guard, {"blocked": ["send_email"]})

    outcome = guard.run(tool_call("send_email", {"to": "team@example.com"}))
    assert (outcome.decision, outcome.reason) == ("deny", "blocked_tool")
    assert guard.run(tool_call("search", {"query": "weather"})).decision == "allow"
