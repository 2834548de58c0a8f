// The state store, in memory, on a clock that only a test moves.

import { trap } from "./errors.js";
import { bytes } from "./json.js";

const MAX_KEY = 1024;
const MAX_VALUE = 64 * 1024;
// The default of `state_mb`, and what an entry counts against it beside its texts.
const QUOTA = 16 << 20;
const ENTRY_OVERHEAD = 128;

/** One session's values, or the global ones. */
export class Space {
  readonly #entries = new Map<string, { value: string; left: number; cost: number }>();
  readonly #overhead: number;
  #used = 0;

  constructor(session: string = "") {
    this.#overhead = ENTRY_OVERHEAD + bytes(session);
  }

  advance(milliseconds: number): void {
    for (const [key, entry] of this.#entries) {
      entry.left -= milliseconds;
      if (entry.left <= 0) this.#put(key, null, 0);
    }
  }

  get(key: string): string | null {
    if (bytes(key) > MAX_KEY) throw trap(`a state key is over the limit of ${MAX_KEY} bytes`);
    return this.#entries.get(key)?.value ?? null;
  }

  increment(key: string, by: bigint, ttlMs: bigint | null): bigint {
    const old = this.get(key) ?? "0";
    if (!/^(0|-?[1-9]\d{0,18})$/.test(old) || !fits64Bits(BigInt(old))) {
      throw trap(`the key \`${key}\` holds no counter`);
    }
    const sum = BigInt(old) + by;
    if (!fits64Bits(sum)) throw trap(`the counter \`${key}\` overflowed`);
    this.#put(key, String(sum), this.#entries.get(key)?.left ?? Number(ttlMs ?? Infinity));
    return sum;
  }

  compareAndSwap(
    key: string,
    expected: string | null,
    value: string | null,
    ttlMs: bigint | null,
  ): boolean {
    if ([expected, value].some((text) => bytes(text ?? "") > MAX_VALUE)) {
      throw trap(`a state value is over the limit of ${MAX_VALUE} bytes`);
    }
    if (this.get(key) !== expected) return false;
    this.#put(key, value, Number(ttlMs ?? Infinity));
    return true;
  }

  /** `left` is the time that the value has to live. */
  #put(key: string, value: string | null, left: number): void {
    const cost = value === null || left <= 0 ? 0 : this.#overhead + bytes(key + value);
    const used = this.#used + cost - (this.#entries.get(key)?.cost ?? 0);
    if (used > QUOTA) throw trap("it went over its state quota (state_mb)");
    this.#used = used;
    if (value === null || left <= 0) this.#entries.delete(key);
    else this.#entries.set(key, { value, left, cost });
  }
}

function fits64Bits(number: bigint): boolean {
  return BigInt.asIntN(64, number) === number;
}
