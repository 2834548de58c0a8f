import assert from "node:assert/strict";
import { test } from "node:test";

import { Verdict } from "hookcell";
import { HttpError, postJson } from "hookcell/http";
import { load, userInput, withService } from "hookcell/testing";

const guard = load({
  intercept: (context) => Verdict.deny(postJson("https://a.test/", context.target(), { "X-A": "1" }).reason),
});
const step = () => guard.run(userInput("hello"));

test("a test answers the guard's requests", () => {
  const service = (url, body, headers) => ({ reason: `${url} ${body.content} ${headers["x-a"]}` });
  assert.equal(withService(service, step).reason, "https://a.test/ hello 1");
  assert.throws(step, /withService/);
});

test("a service's error reaches the guard", () => {
  const service = () => {
    throw new HttpError("busy", 503);
  };
  assert.throws(() => withService(service, step), { name: "HttpError", status: 503 });
});
