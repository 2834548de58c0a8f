/** A model's answer that arrives in pieces. */

import type { Jobs } from "./jobs.js";
import * as native from "./native.js";
import { Outcome, type Report } from "./outcome.js";
import type { Abortable, ModelResponse } from "./types.js";

export interface StreamOptions extends Abortable {
  /** How many bytes of judged text are withheld, since what follows can change their meaning. */
  holdBack?: number | undefined;
  /** How many new bytes the gate waits for before it judges again. */
  step?: number | undefined;
}

export type PartId = string | number;

/** Text of a named part that may now be shown. `ended` comes once, with its last text. */
export interface Released {
  part: PartId;
  text: string;
  ended: boolean;
}

/** The end of a stream that may go ahead. */
export interface StreamEnd {
  /** What `push` had not released yet. */
  rest: string;
  /** What `pushPart` had not released yet. */
  parts: Released[];
  /** The whole response, after every transform. */
  response: ModelResponse;
}

interface Answer {
  text: string;
  parts: { part: string; text: string; ended: boolean }[];
  response: ModelResponse | null;
  notices: string[];
}

/** Joins the halves of a character that was split between two chunks of one text. */
class Joiner {
  #half = "";

  push(chunk: string): string {
    if (typeof chunk !== "string") throw new TypeError("a chunk must be a string");
    const text = this.#half + chunk;
    const last = text.charCodeAt(text.length - 1);
    this.#half = last >= 0xd800 && last <= 0xdbff ? text.slice(-1) : "";
    return this.#half ? text.slice(0, -1) : text;
  }
}

/**
 * Takes a model's response in chunks, and releases text only once a verdict covers it.
 *
 * Show and keep only what it gives. After a deny, each further call rejects with `Blocked`.
 * Calls take effect in the order in which they were made.
 */
export class StreamGate {
  readonly #native: native.Gate;
  readonly #jobs: Jobs;
  readonly #signal: AbortSignal | undefined;
  readonly #joiners = new Map<string, Joiner>();
  #last: Promise<unknown> = Promise.resolve();

  /** @internal */
  constructor(gate: native.Gate, jobs: Jobs, signal: AbortSignal | undefined) {
    this.#native = gate;
    this.#jobs = jobs;
    this.#signal = signal;
  }

  /** Takes a chunk, and gives the text that may now be released, which is often none. */
  async push(chunk: string): Promise<string> {
    const text = this.#whole("", chunk);
    return (await this.#ask(() => this.#native.push(text))).text;
  }

  /** Takes a chunk of one of several parts. What is released may belong to any of them. */
  async pushPart(part: PartId, chunk: string, kind = "text"): Promise<Released[]> {
    const key = JSON.stringify(part);
    const text = this.#whole(`part ${key}`, chunk);
    return released(await this.#ask(() => this.#native.pushPart(key, kind, text)));
  }

  /** Says that a part has no more text, so that its end can be released. */
  async endPart(part: PartId): Promise<Released[]> {
    return released(await this.#ask(() => this.#native.endPart(JSON.stringify(part))));
  }

  /** Takes a fragment of a tool call's JSON arguments. Calls are released only by `finish`. */
  async pushToolCall(
    call: PartId,
    fragment = "",
    { id, name }: { id?: string | undefined; name?: string | undefined } = {},
  ): Promise<void> {
    const key = JSON.stringify(call);
    const text = this.#whole(`call ${key}`, fragment);
    await this.#ask(() => this.#native.pushToolCall(key, id ?? "", name ?? "", text));
  }

  /** Judges the whole response, then its text at `output`. A call is `{ id, name, args }`. */
  async finish(toolCalls: readonly unknown[] = [], finishReason = "stop"): Promise<StreamEnd> {
    const calls = this.#jobs.encode(toolCalls);
    const answer = await this.#ask(() => this.#native.finish(calls, finishReason));
    const response = answer.response as ModelResponse;
    return { rest: answer.text, parts: released(answer), response };
  }

  /** Records that the stream broke off. What was not released is lost. */
  async abort(): Promise<Outcome> {
    const report = await this.#inTurn<Report>(() => this.#native.abort(), undefined);
    return new Outcome(report, this.#jobs.warn);
  }

  #whole(key: string, chunk: string): string {
    const joiner = this.#joiners.get(key) ?? new Joiner();
    this.#joiners.set(key, joiner);
    return joiner.push(chunk);
  }

  async #ask(create: () => native.Job): Promise<Answer> {
    const answer = await this.#inTurn<Answer | Report>(create, this.#signal);
    // The target of a report throws `Blocked`.
    if ("verdict" in answer) return new Outcome<never>(answer, this.#jobs.warn).target;
    for (const notice of answer.notices) this.#jobs.warn(notice);
    return answer;
  }

  async #inTurn<T>(create: () => native.Job, signal: AbortSignal | undefined): Promise<T> {
    const run = (): Promise<T | null> => this.#jobs.run(() => native.checked(create), signal);
    const answer = await (this.#last = this.#last.then(run, run));
    if (answer === null) throw new Error("this stream has ended");
    return answer;
  }
}

function released({ parts }: Answer): Released[] {
  return parts.map((one) => ({ ...one, part: JSON.parse(one.part) as PartId }));
}
