import { hostJson, hostText } from "./text.js";

/** What backs a verdict. It reaches the audit log. */
export interface Evidence {
  artefact?: string;
  verification_pointers?: Record<string, string>;
}

type Decision =
  | { tag: "allow" | "deny" }
  | { tag: "escalate"; val: string }
  | { tag: "transform"; val: { path: string; value: string } };

/** A verdict as the host takes it. */
export interface WireVerdict {
  decision: Decision;
  reason: string | null;
  message: string | null;
  warnings: { reason: string; message: string | null }[];
  evidence: string | null;
  labels: string[];
}

/** A bare verdict. Not for plugins. */
export let verdictOf: (decision: Decision) => Verdict;
/** What a verdict holds. Not for plugins. */
export let wireOf: (verdict: Verdict) => WireVerdict;

/**
 * An interceptor's answer. It never changes, so one may be kept and returned from many calls.
 *
 * Reasons are stable codes, and messages tell the agent what to do instead. Both reach the audit
 * log, as do labels and evidence, so keep payload out of them.
 */
export class Verdict {
  readonly #wire: WireVerdict;

  static {
    const bare = { reason: null, message: null, warnings: [], evidence: null, labels: [] };
    verdictOf = (decision) => new Verdict({ ...bare, decision });
    wireOf = (verdict) => verdict.#wire;
  }

  private constructor(wire: WireVerdict) {
    this.#wire = wire;
  }

  /** Lets the action proceed. */
  static allow(): Verdict {
    return verdictOf({ tag: "allow" });
  }

  /** Lets the action proceed, with a warning on the record. */
  static warn(reason: string, message?: string): Verdict {
    return Verdict.allow().withWarning(reason, message);
  }

  /** Blocks the action. */
  static deny(reason: string, message?: string): Verdict {
    return verdictOf({ tag: "deny" }).#explained(reason, message);
  }

  /** Blocks the action unless a person approves it. That person is shown `details`. */
  static escalate(reason: string, message?: string, details: object = {}): Verdict {
    const val = hostJson("the details", details);
    return verdictOf({ tag: "escalate", val }).#explained(reason, message);
  }

  /** Replaces the value at `path`: `$target`, then `.name` or `[0]` steps. Needs `transform`. */
  static transform(path: string, value: unknown): Verdict {
    const val = { path: hostText("the path", path), value: hostJson("the new value", value) };
    return verdictOf({ tag: "transform", val });
  }

  /** A copy with this reason. `host_error:` is reserved. */
  withReason(reason: string): Verdict {
    return this.#with({ reason: hostText("a reason", reason) });
  }

  /** A copy with this message. */
  withMessage(message: string): Verdict {
    return this.#with({ message: hostText("a message", message) });
  }

  /** A copy with one more warning. */
  withWarning(reason: string, message?: string): Verdict {
    const warning = {
      reason: hostText("a reason", reason),
      message: message === undefined ? null : hostText("a message", message),
    };
    return this.#with({ warnings: [...this.#wire.warnings, warning] });
  }

  /** A copy with one more label. If the action proceeds, it comes back in `context.labels()`. */
  withLabel(label: string): Verdict {
    return this.#with({ labels: [...this.#wire.labels, hostText("a label", label)] });
  }

  /** A copy with this evidence. */
  withEvidence(evidence: Evidence): Verdict {
    return this.#with({ evidence: hostJson("the evidence", evidence) });
  }

  #explained(reason: string, message: string | undefined): Verdict {
    const verdict = this.withReason(reason);
    return message === undefined ? verdict : verdict.withMessage(message);
  }

  #with(change: Partial<WireVerdict>): Verdict {
    return new Verdict({ ...this.#wire, ...change });
  }
}
