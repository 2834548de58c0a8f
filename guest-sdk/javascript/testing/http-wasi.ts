// Stands in for src/http-wasi.ts. link.js puts it in place.

import { send } from "./imports.js";

/** The scripted reply, or WASI's code for why there is none. */
export function post(
  url: string,
  headers: Map<string, string>,
  body: string,
): { status: number; text: string } | string {
  const isValid = ([name, value]: [string, string]): boolean =>
    /^[\w!#$%&'*+.^`|~-]+$/.test(name) && /^[\t -~\u0080-\uffff]*$/.test(value);
  if (!/^\w+:\/\/[^/?#]/.test(url) || ![...headers].every(isValid)) {
    throw new TypeError("the request's address or a header is not valid");
  }
  const sent = url.replace(/#.*/s, "");
  return send(sent, Object.fromEntries(headers), body) ?? "destination-unavailable";
}
