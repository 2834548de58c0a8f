// Each view fits both widths. With SCREENSHOTS=DIR, a picture of each is saved there.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { button, DESKTOP, PHONE, sees, Site, toolCall } from "./harness.js";

const policy = readFileSync(new URL("shop.toml", import.meta.url), "utf8");
const site = new Site(`extends = "company.toml"\n${policy}`);
const company = `identity = "none"
lower_layers.own_state = true
interceptor = [{ source = "builtin:secrets" }, { source = "builtin:shell-guard" }]`;
writeFileSync(join(site.dir, "company.toml"), company);
await site.startService();
after(() => site.stop());

const commands = ["ls", "git status", "rm -rf /", "make", "git reset --hard", "cargo test"];
for (const command of [...commands, ...commands]) {
  await site.emit(toolCall("Bash", JSON.stringify({ command }), { agent: "claude-code" }));
}

const refund = { order: "A-10442", amount: 900, note: "The parcel arrived damaged." };

for (const [width, viewport] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
  test(`every view fits a ${width}`, async (t) => {
    const { id } = await site.ask(t, "refund", JSON.stringify(refund), { session: "ticket-4821" });
    const odd = { amount: 640, to: { name: "Ann\u202e", links: ["x".repeat(200)] } };
    const other = await site.ask(t, "refund", JSON.stringify(odd), { agent: "billing-agent" });

    async function check(page, view, text) {
      await sees(page, text);
      const overflow = await page.evaluate(
        () => document.body.scrollWidth - document.body.clientWidth,
      );
      assert.equal(overflow, 0, view);
      for (const colorScheme of process.env.SCREENSHOTS ? ["light", "dark"] : []) {
        await page.emulateMedia({ colorScheme });
        const path = join(process.env.SCREENSHOTS, `${view}-${width}-${colorScheme}.png`);
        await page.screenshot({ path, fullPage: true });
      }
    }

    await check(await site.visit(t, "/", { viewport }), "sign-in", "Your token");
    const page = await site.open(t, "/", { viewport });
    await check(page, "approvals", "billing-agent");
    await page.goto(`${site.url}/#/approvals/${id}`);
    await check(page, "question", "Approve with this rewrite");
    await page.goto(`${site.url}/#/approvals/${other.id}`);
    await sees(page, "This holds invisible characters");
    await button(page, "Edit…").click();
    await page.getByLabel("New value").fill("500");
    await check(page, "edit", "Approve with my change");
    await page.getByRole("link", { name: "Activity" }).click();
    await sees(page, "The log is intact");
    await check(page, "activity", "Steps, newest first");
    await page.locator(".steps a", { hasText: "Blocked" }).first().click();
    await check(page, "step", "What each guard said");
    await page.getByRole("link", { name: "Policy" }).click();
    await page.getByRole("textbox", { name: "Command" }).fill("git reset --hard");
    await button(page, "Try it").click();
    await sees(page, "From layer 2");
    await check(page, "policy", "What would change it");
  });
}

test("a chart of a few minutes has narrow bars", async (t) => {
  const page = await site.open(t, "/#/activity");
  const bar = await page.locator(".bars a").last().boundingBox();
  const chart = await page.locator(".bars").boundingBox();
  assert.ok(bar.width < chart.width / 20, `${bar.width} of ${chart.width}`);
});
