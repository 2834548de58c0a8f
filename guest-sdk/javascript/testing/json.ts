// JSON as the host treats it: pointers, and what it changes before a guest looks.

import { Buffer } from "node:buffer";

import type { Json } from "../src/text.js";
import { trap } from "./errors.js";

export type Table = Record<string, Json>;

export const MAX_DEPTH = 128;

export function bytes(text: string): number {
  return Buffer.byteLength(text);
}

export function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function tokens(pointer: string): string[] {
  if (!/^(\/|$)/.test(pointer) || /~(?![01])/.test(pointer)) {
    throw trap(
      `\`${pointer}\` is no JSON pointer: start it with \`/\`, as in \`/target/command\`, and write \`~\` as \`~0\``,
    );
  }
  const [, ...steps] = pointer.split("/");
  return steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** Follows a pointer's tokens to a value, if there is one. */
export function find(root: unknown, steps: string[]): Json | undefined {
  let value = root;
  for (const step of steps) {
    const fits = isTable(value) || (Array.isArray(value) && step !== "length");
    if (!fits || !Object.hasOwn(value as object, step)) return undefined;
    value = (value as Table)[step];
  }
  return value as Json | undefined;
}

export function children(value: unknown, pointer: string = ""): [string, Json][] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value as Table).map(([key, child]) => [
    `${pointer}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`,
    child,
  ]);
}

/** Each value that is no object or array, with its pointer, in document order. */
export function* leaves(value: unknown, pointer: string = ""): Generator<[string, unknown]> {
  if (typeof value !== "object" || value === null) yield [pointer, value];
  for (const [below, child] of children(value, pointer)) yield* leaves(child, below);
}

export function depth(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  return 1 + Object.values(value).reduce((most: number, child) => Math.max(most, depth(child)), 0);
}

function isWide(value: unknown): boolean {
  if (typeof value !== "number" && typeof value !== "bigint") return false;
  return !Number.isSafeInteger(Number(value)) && /^-?\d+$/.test(String(value));
}

/** Each integer beyond ±(2^53 − 1), by its digits. */
export function wideIntegers(value: unknown): Map<string, unknown> {
  const wide = [...leaves(value)].filter(([, leaf]) => isWide(leaf));
  return new Map(wide.map(([, leaf]) => [String(leaf), leaf]));
}

/** A copy as a guest sees it: a wide integer is a string, and a lone surrogate U+FFFD. */
export function shown(value: unknown): Json {
  const text = JSON.stringify(value ?? null, (_, item: unknown) => {
    if (isWide(item)) return String(item);
    if (typeof item === "bigint") return Number(item);
    if (typeof item === "number" && !Number.isFinite(item)) {
      throw new TypeError(`a context cannot hold ${item}`);
    }
    return typeof item === "string" ? item.toWellFormed() : item;
  });
  return JSON.parse(text) as Json;
}

/** Undoes {@link shown} on a rewritten value. `before` is what the caller had in this place. */
export function restored(value: Json, before: unknown, wide: Map<string, unknown>): unknown {
  const below = (child: Json, key: string): unknown => restored(child, find(before, [key]), wide);
  if (Array.isArray(value)) return value.map((item, index) => below(item, String(index)));
  if (isTable(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, below(item, key)]));
  }
  if (typeof value !== "string") return value;
  if (typeof before === "string" && before.toWellFormed() === value) return before;
  return wide.get(value) ?? value;
}
