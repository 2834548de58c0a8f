// The replies that a test scripts for `hookcell/http`. Nothing is ever sent.

import type { Json } from "../src/text.js";
import { trap } from "./errors.js";
import { bytes } from "./json.js";

// The defaults of `http_requests` and `http_mb`.
const MAX_REQUESTS = 16;
const MAX_BYTES = 8 << 20;
const REPLY_KEYS = ["reply", "reply_text", "status", "down"];

/** A service's answer, with the keys of `[[case.http]]`. */
export interface Reply {
  /** The body, as JSON. */
  reply?: unknown;
  reply_text?: string;
  /** By default 200. */
  status?: number;
  /** The service cannot be reached. */
  down?: boolean;
}

/** What the interceptor posted. */
export interface Request {
  url: string;
  headers: Record<string, string>;
  body: Json;
}

/** A URL's origin, if it has one that a grant can list. */
function originOf(url: string): string | undefined {
  return /^https?:\/\/[^@/?]+([/?]|$)/i.test(url) && URL.canParse(url) ? new URL(url).origin : undefined;
}

/** One step's replies, each of which answers one request, in order. */
export class Script {
  readonly requests: Request[] = [];
  hadOutage = false;
  readonly #replies: readonly Reply[];
  readonly #origins: readonly string[] | undefined;
  #sent = 0;
  #received = 0;

  constructor(replies: readonly Reply[], origins: readonly string[] | undefined) {
    const unknown = replies.flatMap(Object.keys).find((key) => !REPLY_KEYS.includes(key));
    if (unknown !== undefined) {
      throw new TypeError(`unknown \`${unknown}\` in a reply: the keys are ${REPLY_KEYS.join(", ")}`);
    }
    this.#replies = replies;
    this.#origins = origins;
  }

  /** The next reply, or `undefined` if the service is down. */
  answer(
    url: string,
    headers: Record<string, string>,
    body: string,
  ): { status: number; text: string } | undefined {
    const origin = originOf(url);
    if (origin === undefined || this.#origins?.map(originOf).includes(origin) === false) {
      throw trap(`it called an origin that \`grant.http\` does not list: ${url}`);
    }
    if (this.requests.length === MAX_REQUESTS) {
      throw trap(`it went over its limit of ${MAX_REQUESTS} requests (http_requests)`);
    }
    this.#sent += bytes(url + body + Object.entries(headers).flat().join(""));
    if (this.#sent > MAX_BYTES) throw trap("it went over its limit on bytes sent (http_mb)");
    const next = this.#replies[this.requests.length];
    if (!next) throw new Error(`the request to ${url} has no reply: add one to \`http\` in \`run\``);
    this.requests.push({ url, headers, body: JSON.parse(body) as Json });
    if (next.down) {
      this.hadOutage = true;
      return undefined;
    }
    const text = next.reply === undefined ? (next.reply_text ?? "") : JSON.stringify(next.reply);
    this.#received += bytes(text);
    if (this.#received > MAX_BYTES) throw trap("it went over its limit on bytes received (http_mb)");
    return { status: next.status ?? 200, text };
  }

  checkAllUsed(): void {
    const unused = this.#replies.length - this.requests.length;
    if (unused > 0) throw new Error(`no request came for ${unused} of the replies in \`http\``);
  }
}
