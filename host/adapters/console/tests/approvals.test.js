import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";

import { button, PHONE, sees, Site } from "./harness.js";

const policy = readFileSync(new URL("shop.toml", import.meta.url), "utf8");
const site = await new Site(policy).startService();
after(() => site.stop());

async function openQuestion(t, args, options) {
  const question = await site.ask(t, "refund", args);
  return { ...question, page: await site.open(t, `/#/approvals/${question.id}`, options) };
}

test("a question arrives by itself, and is approved by keyboard", async (t) => {
  const page = await site.open(t, "/");
  await sees(page, "Nothing is waiting for you");
  const { answer } = await site.ask(t, "refund", '{"amount":900}');
  await page.getByRole("link", { name: "Call of refund" }).press("Enter");
  await sees(page.getByRole("article"), "A refund over 500 needs approval.");
  await page.locator("h2:focus").waitFor();
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await sees(page, "You approved this");
  const { proceed, target } = JSON.parse(await answer);
  assert.deepEqual({ proceed, target }, { proceed: true, target: { amount: 900 } });
});

test("a rejection on a phone takes its message to the agent", async (t) => {
  const { page, answer } = await openQuestion(t, '{"amount":900}', { viewport: PHONE });
  await button(page, "Reject…").click();
  await page.getByLabel("Tell the agent why").fill("Offer a voucher.");
  await button(page, "Send rejection").click();
  await sees(page, "You rejected this");
  const { proceed, verdict } = JSON.parse(await answer);
  assert.equal(proceed, false);
  assert.match(verdict.message, /Offer a voucher\./);
});

test("a proposal is shown as a diff, and can be picked", async (t) => {
  const { page, answer } = await openQuestion(t, '{"amount":900,"order":"A-1"}');
  assert.equal(await page.locator("del mark").textContent(), "900");
  assert.equal(await page.locator("ins mark").textContent(), "500");
  await button(page, "Approve with this rewrite").click();
  assert.deepEqual(JSON.parse(await answer).target, { amount: 500, order: "A-1" });
});

test("an edit keeps every digit, of what it changes and of the rest", async (t) => {
  const { page, answer } = await openQuestion(t, '{"account":12345678901234567891,"amount":900}');
  await sees(page.locator(".payload"), "12345678901234567891");
  await button(page, "Edit…").click();
  await page.getByLabel("What to change").selectOption("Everything");
  const field = page.getByLabel("New value");
  const text = await field.inputValue();
  await field.fill("{");
  await sees(page, "This is not valid JSON");
  assert.ok(await button(page, "Approve with my change").isDisabled());
  await field.fill(text.replace("900", "9007199254740993"));
  await button(page, "Approve with my change").click();
  assert.match(await answer, /"account":12345678901234567891,"amount":9007199254740993/);
});

test("an edit cannot overwrite a hidden value with its stand-in", async (t) => {
  const { page, answer } = await openQuestion(t, '{"card":{"name":"Ann","pin":"s3cr3t"}}');
  await button(page, "Edit…").click();
  assert.deepEqual(await page.getByRole("option").allTextContents(), ["card.name"]);
  assert.doesNotMatch(await page.content(), /s3cr3t/);
  assert.ok(await button(page, "Approve as it is").isDisabled());
  await page.getByLabel("New text").fill('Ann "B"');
  await button(page, "Approve with my change").click();
  assert.deepEqual(JSON.parse(await answer).target, { card: { name: 'Ann "B"', pin: "s3cr3t" } });
});

test("of two approvers who race, one counts, and the other is told who", async (t) => {
  const { id, page: dana, answer } = await openQuestion(t, '{"amount":900}');
  const omar = await site.open(t, `/#/approvals/${id}`, { as: "omar" });
  await button(omar, "Reject…").click();
  // Neither answer leaves its browser until both have been given.
  const held = [];
  for (const page of [dana, omar]) {
    await page.route(/\/(approve|reject)$/, (route) => {
      if (held.push(route) === 2) for (const one of held) one.continue();
    });
  }
  await button(dana, "Approve as it is").click();
  await button(omar, "Send rejection").click();

  const [winner, loser, name, verb] = JSON.parse(await answer).proceed
    ? [dana, omar, "dana", "approved"]
    : [omar, dana, "omar", "rejected"];
  await sees(winner, `You ${verb} this`);
  await sees(loser, `${name} ${verb} this`);
  await sees(loser, "Your answer came too late");
});

test("a question whose asker left says so, and takes no answer", async (t) => {
  const { page, withdraw } = await openQuestion(t, '{"amount":900}');
  await button(page, "Approve as it is").waitFor();
  withdraw();
  await sees(page, "This question has expired");
  assert.ok(await button(page, "Approve as it is").isDisabled());
  await page.reload();
  await sees(page, "This question has expired");
});

test("questions that come and go move no row and no button", async (t) => {
  const first = await site.ask(t, "refund", '{"amount":901}');
  const { id, page } = await openQuestion(t, '{"amount":902}');
  const row = (id) => page.locator(`a[href="#/approvals/${id}"]`);
  const boxes = async () => [
    await row(id).boundingBox(),
    await button(page, "Approve as it is").boundingBox(),
  ];
  const before = await boxes();
  first.withdraw();
  await sees(row(first.id), "Expired");
  await row((await site.ask(t, "refund", '{"amount":903}')).id).waitFor();
  assert.deepEqual(await boxes(), before);
  await button(page, "Clear finished").click();
  await row(first.id).waitFor({ state: "detached" });
});

test("markup stays text, and invisible characters are shown", async (t) => {
  const markup = "<img src=x onerror=document.title=1><b>bold</b>";
  const args = JSON.stringify({
    amount: 900,
    order: markup,
    [markup]: "in\u200bvoice\u202efdp.exe\u{e0041}\r",
    ["__proto__"]: "also shown",
  });
  const { id } = await site.ask(t, "refund", args, { agent: markup });
  const page = await site.open(t, `/#/approvals/${id}`);
  for (const part of [".payload", ".diff", ".facts"]) await sees(page.locator(part), markup);
  await sees(page.locator(".payload"), "also shown");
  await sees(page, "This holds invisible characters");
  const shown = await page.locator(".payload .invisible").allTextContents();
  assert.deepEqual(shown, ["U+200B", "U+202E", "U+E0041", "U+000D"]);
  assert.doesNotMatch(await page.locator("main").textContent(), /[\u200b\u202e]/);
  assert.equal(await page.locator("img, b").count(), 0);
});

test("a wrong token is refused, and a revoked one signs its owner out", async (t) => {
  const token = site.token("lee");
  const page = await site.visit(t, "/");
  await page.getByLabel("Your token").fill("not a tökén");
  await button(page, "Sign in").click();
  await page.getByRole("alert").waitFor();
  await page.getByLabel("Your token").fill(` ${token} `);
  await button(page, "Sign in").click();
  await sees(page, "Sign out");
  site.run(["console", "token", "revoke", "lee"]);
  await sees(page, "Your token is no longer accepted");
});

test("a lost connection is reported, and the page recovers", async (t) => {
  const page = await site.open(t, "/");
  await sees(page, "Nothing is waiting for you");
  await page.context().setOffline(true);
  await sees(page, "This list may be out of date");
  await page.context().setOffline(false);
  await page.getByRole("alert").waitFor({ state: "detached" });
});
