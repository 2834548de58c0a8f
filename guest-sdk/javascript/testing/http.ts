// Stands in for src/http-wasi.ts. link.js puts it in place.

import { hostJson, type Json } from "../src/text.js";

/** Returns the reply's JSON, or throws an `HttpError`. */
export type Service = (url: string, body: Json, headers: Record<string, string>) => unknown;

let current: Service | undefined;

/** Has `service` answer each `postJson` while `steps` runs. */
export function withService<T>(service: Service, steps: () => T): T {
  const before = current;
  current = service;
  try {
    return steps();
  } finally {
    current = before;
  }
}

export function post(
  url: string,
  headers: Map<string, string>,
  body: string,
): { status: number; text: string } {
  if (!current) throw new Error("a unit test sends no request: answer it with `withService`");
  const reply = current(url, JSON.parse(body) as Json, Object.fromEntries(headers));
  return { status: 200, text: hostJson("the reply", reply) };
}
