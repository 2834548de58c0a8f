import { Blocked } from "./errors.js";
import type { InterceptionRecord, Verdict } from "./types.js";

/** An outcome as the addon gives it. A blocked action has `error` in place of `target`. */
export interface Report {
  verdict: Verdict;
  record: InterceptionRecord;
  rewritten: boolean;
  notices: string[];
  messages: string[];
  question?: string;
  target?: unknown;
  error?: string;
}

/** The decision on one step. */
export class Outcome<Target = unknown> {
  readonly proceeds: boolean;
  readonly rewritten: boolean;
  readonly verdict: Verdict;
  readonly record: InterceptionRecord;
  /** A line for each control that failed and was passed over. They are also logged. */
  readonly notices: string[];
  /** What to tell the model of a rewrite: a line for each transform that has a message. */
  readonly messages: string[];
  /** The id of the deferred question that the action waits for. A retry can then pass. */
  readonly question: string | undefined;
  readonly #report: Report;

  /** @internal */
  constructor(report: Report, warn: (text: string) => void) {
    this.#report = report;
    this.proceeds = report.error === undefined;
    this.rewritten = report.rewritten;
    this.verdict = report.verdict;
    this.record = report.record;
    this.notices = report.notices;
    this.messages = report.messages;
    this.question = report.question;
    for (const notice of this.notices) warn(notice);
  }

  /** What the action must use, after every transform. Throws `Blocked` if it is blocked. */
  get target(): Target {
    const { error, target } = this.#report;
    if (error !== undefined) throw new Blocked(error, this.verdict, this.record, this.question);
    return target as Target;
  }
}
