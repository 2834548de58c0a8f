/// <reference path="./http-host.d.ts" />

// One request through `wasi:http`. The test context puts testing/http.ts in this file's place.

import handler from "wasi:http/outgoing-handler@0.2.0";
import types, { type IncomingResponse, type OutgoingRequest } from "wasi:http/types@0.2.0";

/** The most that WASI takes in one blocking write. */
const MAX_WRITE = 4096;

/** Returns the reply, or the name of the error if there is none. */
export function post(
  url: string,
  headers: Map<string, string>,
  body: string,
): { status: number; text: string } | string {
  const response = send(newRequest(url, headers), new TextEncoder().encode(body));
  return typeof response === "string" ? response : { status: response.status(), text: read(response) };
}

function newRequest(url: string, headers: Map<string, string>): OutgoingRequest {
  const [, scheme = "", authority = "", path = ""] = /^(\w+):\/\/([^/?#]*)\/?([^#]*)/.exec(url) ?? [];
  try {
    const fields = new types.Fields();
    for (const [name, value] of headers) fields.append(name, new TextEncoder().encode(value));
    const request = new types.OutgoingRequest(fields);
    request.setMethod({ tag: "post" });
    request.setScheme({ tag: "other", val: scheme.toLowerCase() });
    request.setAuthority(authority);
    request.setPathWithQuery(`/${path}`);
    return request;
  } catch (cause) {
    throw new TypeError("the request's address or a header is not valid", { cause });
  }
}

function send(request: OutgoingRequest, content: Uint8Array): IncomingResponse | string {
  const outgoing = request.body();
  const pending = handler.handle(request, null);
  const stream = outgoing.write();
  try {
    for (let start = 0; start < content.length; start += MAX_WRITE) {
      stream.blockingWriteAndFlush(content.slice(start, start + MAX_WRITE));
    }
  } catch {
    // The host has refused the request, and `pending` has the cause.
  }
  release(stream);
  types.OutgoingBody.finish(outgoing, null);
  const ready = pending.subscribe();
  ready.block();
  const outcome = pending.get().val;
  release(ready, pending);
  return outcome.tag === "ok" ? outcome.val : outcome.val.tag;
}

function read(response: IncomingResponse): string {
  const incoming = response.consume();
  const stream = incoming.stream();
  const decoder = new TextDecoder();
  let text = "";
  try {
    for (;;) text += decoder.decode(stream.blockingRead(1n << 20n), { stream: true });
  } catch (error) {
    // The bindings throw the WIT error as the `payload` of an `Error`.
    if ((error as { payload?: { tag: string } }).payload?.tag !== "closed") throw error;
  } finally {
    release(stream, incoming, response);
  }
  return text + decoder.decode();
}

/** Gives handles back to the host. A child must come before its parent. */
function release(...handles: object[]): void {
  const { dispose } = Symbol as unknown as { dispose: symbol };
  for (const handle of handles) (handle as Record<symbol, () => void>)[dispose]?.();
}
