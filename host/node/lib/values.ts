/** JavaScript values as JSON, and back after a rewrite. */

import { isUtf8 } from "node:buffer";
import { isDeepStrictEqual, types } from "node:util";

import type { Json, JsonObject } from "./types.js";

/** The message names a type, never a value. */
class NoJsonForm extends TypeError {}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function bytesOf(value: unknown): Buffer | undefined {
  if (types.isAnyArrayBuffer(value)) return Buffer.from(value);
  if (types.isUint8Array(value) || types.isDataView(value)) {
    return Buffer.from(value.buffer, value.byteOffset, value.byteLength);
  }
  return undefined;
}

/** Latin-1 has a character for each byte, so text inside binary data is seen and none is lost. */
function encodingOf(bytes: Buffer): BufferEncoding {
  return isUtf8(bytes) ? "utf8" : "latin1";
}

/** The JSON form of a value. Throws if it has none, or if that form would hide its content. */
export function toJson(value: unknown): Json {
  return convert(value, new Set()) ?? null;
}

function convert(value: unknown, parents: Set<object>): Json | undefined {
  switch (typeof value) {
    case "string":
    case "boolean":
      return value;
    case "number":
      // Adding 0 turns -0 into 0, as JSON text does.
      return Number.isFinite(value) ? value + 0 : String(value);
    case "bigint":
      return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    case "object": {
      if (value === null) return null;
      if (parents.has(value)) throw new NoJsonForm("a value that contains itself");
      parents.add(value);
      const json = convertObject(value, (inner) => convert(inner, parents));
      parents.delete(value);
      return json;
    }
    default:
      return undefined;
  }
}

type Convert = (value: unknown) => Json | undefined;

function convertObject(value: object, inner: Convert): Json | undefined {
  const bytes = bytesOf(value);
  if (bytes) return bytes.toString(encodingOf(bytes));
  if ("toJSON" in value && typeof value.toJSON === "function") return inner(value.toJSON());
  if (Array.isArray(value) || types.isSet(value) || types.isTypedArray(value)) {
    return Array.from(value as Iterable<unknown>, (item) => inner(item) ?? null);
  }
  if (types.isMap(value)) return members(entriesOf(value), inner);
  if (types.isBoxedPrimitive(value)) return inner(value.valueOf());
  if (types.isRegExp(value) || value instanceof URLSearchParams) return String(value);
  if (value instanceof Error || types.isNativeError(value)) {
    const { name, message, cause } = value;
    return members(Object.entries({ ...value, name, message, cause }), inner);
  }
  // A promise, a stream, a `Response` and their like hold content that no property shows.
  const tag = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (tag !== "Object" || Symbol.iterator in value || Symbol.asyncIterator in value) {
    throw new NoJsonForm(`a value of the type ${tag === "Object" ? "Iterable" : tag}`);
  }
  return members(Object.entries(value), inner);
}

function entriesOf(map: ReadonlyMap<unknown, unknown>): [string, unknown][] {
  const entries = new Map<string, unknown>();
  for (const [key, value] of map) {
    if (Object(key) === key || entries.has(String(key))) {
      throw new NoJsonForm("a Map whose keys are not distinct as text");
    }
    entries.set(String(key), value);
  }
  return [...entries];
}

function members(entries: [string, unknown][], inner: Convert): JsonObject {
  const converted = entries.map(([key, value]) => [key, inner(value)] as const);
  return Object.fromEntries(converted.filter(([, json]) => json !== undefined)) as JsonObject;
}

/** JSON text, or nothing if the value has no JSON form. The host then denies and records it. */
export function encode(value: unknown, warn: (text: string) => void): string | undefined {
  try {
    return JSON.stringify(toJson(value));
  } catch (error) {
    const what = error instanceof NoJsonForm ? error.message : "a value that cannot be read";
    warn(`${what} has no JSON form, so its step is denied`);
    return undefined;
  }
}

/** Text as it is, and any other value as JSON. */
export function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(toJson(value));
}

/** Whether interceptors left a value as it was. */
export function same(shown: unknown, judged: unknown): boolean {
  return shown === judged || isDeepStrictEqual(toJson(shown), toJson(judged));
}

/** Puts each `BigInt` of `given` back into the parsed `target`, unless a transform changed it. */
export function restoreBigInts(given: unknown, target: unknown): unknown {
  if (typeof given === "bigint") return toJson(given) === target ? given : target;
  if (typeof given !== "object" || typeof target !== "object" || !given || !target) return target;
  for (const [key, item] of Object.entries(target)) {
    const original: unknown = Object.getOwnPropertyDescriptor(given, key)?.value;
    const restored = restoreBigInts(original, item);
    if (restored !== item) Object.defineProperty(target, key, { value: restored });
  }
  return target;
}

/** `target`, with the objects of `given` wherever the rewrite changed nothing. Bytes stay bytes. */
export function restore(given: unknown, target: unknown): unknown {
  return merge(given, toJson(given), toJson(target));
}

function merge(given: unknown, shown: unknown, target: unknown): unknown {
  if (isDeepStrictEqual(shown, target)) return given;
  const bytes = bytesOf(given);
  if (bytes && typeof target === "string") return Buffer.from(target, encodingOf(bytes));
  // The members of what `toJSON` gave need not be those of the value.
  if (typeof (given as { toJSON?: unknown } | null)?.toJSON === "function") return target;
  if (Array.isArray(given) && Array.isArray(shown) && Array.isArray(target)) {
    return target.map((item, index) => merge(given[index], shown[index], item));
  }
  if (isObject(given) && !types.isMap(given) && isObject(shown) && isObject(target)) {
    const entries = Object.entries(target).map(([key, item]) => [
      key,
      Object.hasOwn(shown, key) ? merge(given[key], shown[key], item) : item,
    ]);
    return Object.fromEntries(entries);
  }
  return target;
}
