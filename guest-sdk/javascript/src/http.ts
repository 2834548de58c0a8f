/**
 * What a plugin imports as `hookcell/http`, to call a service from `intercept`. The operator must
 * list its origin in `grant.http`. Only a plugin that imports this imports `wasi:http`.
 */

import { post } from "./http-wasi.js";
import { hostJson, hostText, type Json } from "./text.js";

/** There is no reply, or its `status` is not 2xx. With no reply, `status` is undefined. */
export class HttpError extends Error {
  override readonly name = "HttpError";
  readonly status: number | undefined;
  readonly body: string;

  constructor(message: string, status?: number, body = "") {
    super(message);
    this.status = status;
    this.body = body;
  }
}

/** Posts `body` as JSON, waits, and returns the decoded reply. It throws an {@link HttpError}. */
export function postJson(url: string, body: unknown, headers: Record<string, string> = {}): Json {
  const all = new Map(["content-type", "accept"].map((name) => [name, "application/json"]));
  for (const [name, value] of Object.entries(headers)) all.set(name.toLowerCase(), value);
  // These words avoid the name of the web class, which would bring its 6 MB into the bundle.
  const reply = post(hostText("an address", url), all, hostJson("the request", body));
  if (typeof reply === "string") throw new HttpError(`the request got no reply: ${reply}`);
  if (reply.status < 200 || reply.status > 299) {
    throw new HttpError(`the service answered ${reply.status}`, reply.status, reply.text);
  }
  return JSON.parse(reply.text) as Json;
}
