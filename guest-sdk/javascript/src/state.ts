import host from "hookcell:interceptor/state@0.1.0";

import { hostText } from "./text.js";

/**
 * Values that outlast a store, private to the interceptor. A full quota, or a state store that
 * cannot be reached, fails the call.
 */
export class State {
  readonly #scope: "session" | "global";
  readonly #ttlMs: bigint | null;

  constructor(scope: "session" | "global", ttlMs: bigint | null = null) {
    this.#scope = scope;
    this.#ttlMs = ttlMs;
  }

  /** Makes what is written through the result expire. A counter's time runs from its creation. */
  expiring(milliseconds: number): State {
    if (!(milliseconds >= 0 && milliseconds <= Number.MAX_SAFE_INTEGER)) {
      throw new RangeError(`cannot expire after ${milliseconds} ms`);
    }
    return new State(this.#scope, BigInt(Math.ceil(milliseconds)));
  }

  /** The key's value, if it has one. */
  get(key: string): string | undefined {
    return host.get(this.#scope, hostText("a key", key)) ?? undefined;
  }

  /** Atomically adds an integer to a counter, which starts at 0, and returns the sum. */
  increment(key: string, by: number = 1): number {
    if (!Number.isSafeInteger(by)) throw new RangeError(`cannot add ${by} to a counter`);
    return Number(host.increment(this.#scope, hostText("a key", key), BigInt(by), this.#ttlMs));
  }

  /** Stores `value` if the key holds `expected`, and says whether it did. `undefined` is absent. */
  compareAndSwap(key: string, expected: string | undefined, value: string | undefined): boolean {
    return host.compareAndSwap(
      this.#scope,
      hostText("a key", key),
      expected === undefined ? null : hostText("the expected value", expected),
      value === undefined ? null : hostText("the new value", value),
      this.#ttlMs,
    );
  }

  /** Atomically replaces the value. `change` runs again if an overlapping call wrote first. */
  update(key: string, change: (old: string | undefined) => string | undefined): string | undefined {
    for (;;) {
      const old = this.get(key);
      const value = change(old);
      if (this.compareAndSwap(key, old, value)) return value;
    }
  }
}
