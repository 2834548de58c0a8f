// The console alone, under the policy in docs/console.md: a whole approval, Activity and Policy.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { button, sees, Site, toolCall } from "./harness.js";

const manual = readFileSync(new URL("../../../../docs/console.md", import.meta.url), "utf8");
const site = await new Site(/```toml\n(.*?)```/s.exec(manual)[1]).startConsole();
after(() => site.stop());

function refund(amount, names) {
  return JSON.parse(site.run(["eval"], toolCall("refund", `{"amount":${amount}}`, names)));
}

test("the manual's refund is approved, and then passes once", async (t) => {
  const page = await site.open(t, "/#/activity");
  await sees(page, "Nothing has been logged yet");
  const session = { session: "ticket-7" };
  assert.equal(refund(900, session).proceed, false);
  await page.getByRole("link", { name: "Approvals" }).click();
  await sees(page, "when the agent tries it again");
  await button(page, "Approve as it is").click();
  await sees(page, "You approved this");
  assert.equal(refund(900, session).proceed, true);
  assert.equal(refund(900, session).proceed, false);

  await page.getByRole("link", { name: "ticket-7" }).click();
  await sees(page, "This session, in order");
  await page.getByRole("link", { name: "answered by dana" }).click();
  await sees(page, "Approved by dana");
  await sees(page, "The policy runs every guard in order");
  await sees(page.locator(".opinions"), "refunds");
});

test("filters live in the URL, and older steps are a page away", async (t) => {
  const names = { agent: "<i>a & b</i>", session: "busy" };
  site.run(["eval"], Array.from({ length: 55 }, () => toolCall("lookup", "{}", names)).join("\n"));
  const page = await site.open(t, "/#/activity?since=24h");
  await page.getByRole("combobox", { name: "Agent" }).selectOption(names.agent);
  await sees(page, /^55 steps$/);
  await page.reload();
  await sees(page, /^55 steps$/);
  assert.equal(await page.getByRole("combobox", { name: "Time" }).inputValue(), "24h");
  assert.ok((await page.locator(".bars .allow").count()) > 0);
  await page.getByRole("link", { name: "Older steps" }).click();
  await sees(page, "Newest steps");
  assert.equal(await page.locator(".steps li").count(), 5);

  await page.getByRole("combobox", { name: "Decision" }).selectOption("Blocked");
  await sees(page, "No step matches these filters");
  assert.match(page.url(), /decision=deny/);
  await page.goBack();
  await sees(page, "Newest steps");
  await page.goto(`${site.url}/#/activity?since=soon`);
  await sees(page, "Could not load the log");
});

test("the commonest reasons lead to their guard's steps", async (t) => {
  refund(700);
  const page = await site.open(t, "/#/activity");
  await page.locator(".reasons").getByRole("link", { name: "refunds" }).first().click();
  await page.waitForURL(/guard=refunds/);
  await sees(page.locator(".steps"), "Call of refund");
});

test("the policy lists its guards, and tries a step", async (t) => {
  const page = await site.open(t, "/#/policy");
  await sees(page.locator(".points li", { hasText: "Before a tool runs" }), "refunds");
  await sees(page.locator(".guards"), "Built into Hookcell");
  await page.getByRole("textbox", { name: "Command" }).fill("ls");
  await button(page, "Try it").click();
  await sees(page, "It would go ahead.");

  await page.getByLabel("Kind of step").selectOption("A call of a tool");
  await page.getByRole("textbox", { name: "Tool" }).fill("refund");
  await page.getByLabel("Arguments").fill("{");
  await button(page, "Try it").click();
  await page.getByRole("alert").waitFor();
  await page.getByLabel("Arguments").fill('{"amount": 900}');
  await button(page, "Try it").click();
  await sees(page, "It would need a person’s approval.");
  await sees(page, "Asks a person");
});

test("a log that was edited is reported", async (t) => {
  refund(1, { session: "honest" });
  const page = await site.open(t, "/#/activity");
  await sees(page, "The log is intact");
  const log = readFileSync(join(site.dir, "audit.jsonl"), "utf8");
  const copy = new Site('audit.path = "audit.jsonl"\n[[interceptor]]\nsource = "builtin:allow"');
  writeFileSync(join(copy.dir, "audit.jsonl"), log.replace("honest", "forged"));
  await copy.startConsole();
  t.after(() => copy.stop());
  await sees(await copy.open(t, "/#/activity"), "The log was altered");
});
