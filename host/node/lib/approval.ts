/** The question that a resolver gets, and its answers. */

import type { Context, Json, Point, Verdict } from "./types.js";

/** One interceptor's verdict, and the target that its rewrite would give. */
export interface Vote {
  index: number;
  name: string;
  verdict: Verdict;
  proposal?: Json;
}

interface Question {
  context_identity: string | null;
  interception_point: Point;
  verdict: Verdict;
  verdicts: Vote[];
  context: Context;
}

/** An answer to one request. `ApprovalRequest` has a method for each kind. */
export class Resolution {
  readonly #members: object;

  /** @internal */
  constructor(members: object) {
    this.#members = members;
  }

  /** The same answer, with the name that the audit log gives for it. */
  by(name: string): Resolution {
    return new Resolution({ ...this.#members, by: name });
  }

  toJSON(): object {
    return this.#members;
  }
}

/** A liftable deny, put to a person. It holds payload. */
export class ApprovalRequest {
  readonly contextIdentity: string | null;
  readonly point: Point;
  readonly verdict: Verdict;
  /** Each interceptor's own verdict. An approval lifts all that deny. */
  readonly verdicts: Vote[];
  readonly context: Context;
  readonly target: Json;
  /** Aborts once the step is over: it was answered, timed out or aborted. */
  readonly signal: AbortSignal;

  /** @internal */
  constructor(json: string, signal: AbortSignal) {
    const question = JSON.parse(json) as Question;
    this.contextIdentity = question.context_identity;
    this.point = question.interception_point;
    this.verdict = question.verdict;
    this.verdicts = question.verdicts;
    this.context = question.context;
    this.target = question.context.target;
    this.signal = signal;
  }

  /** Lets the action go ahead as shown. */
  approve(): Resolution {
    return this.#answer("approve", { verdict: { decision: "allow" } });
  }

  /** Lets it go ahead with the rewrite that the interceptor at `index` proposed. */
  pick(index: number): Resolution {
    return this.#answer("approve", { pick: index });
  }

  /** Lets it go ahead with a value of your own. */
  replace(value: unknown, path = "$target"): Resolution {
    const transform = { path, value };
    const verdict = { decision: "transform", reason: "approver_rewrite", transform };
    return this.#answer("approve", { verdict });
  }

  /** Leaves it denied. The message is for the agent. */
  reject(message = "a person rejected this action"): Resolution {
    const verdict = { decision: "deny", reason: "approver_rejected", message };
    return this.#answer("reject", { verdict });
  }

  #answer(outcome: string, members: object): Resolution {
    return new Resolution({ outcome, context_identity: this.contextIdentity, ...members });
  }
}
