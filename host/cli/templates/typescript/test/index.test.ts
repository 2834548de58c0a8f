import assert from "node:assert/strict";
import { test } from "node:test";

import { load, toolCall } from "hookcell/testing";

import plugin from "../index.ts";

test("only a listed tool is blocked", () => {
  const guard = load(plugin, { blocked: ["send_email"] });

  const outcome = guard.run(toolCall("send_email", { to: "team@example.com" }));
  assert.equal(outcome.decision, "deny");
  assert.equal(outcome.reason, "blocked_tool");
  assert.equal(guard.run(toolCall("search", { query: "weather" })).decision, "allow");
});
