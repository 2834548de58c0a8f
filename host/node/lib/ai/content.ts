/** The SDK's parts in the form that interceptors see, and the way back. */

import { asText, isObject, same } from "../values.js";
import type { Part, ToolOutput } from "./types.js";

/**
 * The SDK's objects for the list `judged`, which interceptors made of `originals.map(show)`.
 *
 * An item that they left alone stays the object that it was. If they added or removed items, a
 * changed one cannot be traced, and is rebuilt with no original.
 */
export function rewriteEach<T, Shown>(
  originals: readonly T[],
  show: (original: T) => unknown,
  judged: readonly Shown[],
  rebuild: (item: Shown, original?: T) => T,
): T[] {
  if (judged.length === originals.length) {
    return originals.map((original, index) => {
      const item = judged[index] as Shown;
      return same(show(original), item) ? original : rebuild(item, original);
    });
  }
  const unchanged = new Map<string, T[]>();
  for (const original of originals.toReversed()) {
    const key = canonical(show(original));
    const alike = unchanged.get(key) ?? [];
    alike.push(original);
    unchanged.set(key, alike);
  }
  return judged.map((item) => unchanged.get(canonical(item))?.pop() ?? rebuild(item));
}

/** A transform may change the order of keys. */
function canonical(value: unknown): string {
  const byKey = ([a]: [string, unknown], [b]: [string, unknown]): number => (a < b ? -1 : 1);
  return JSON.stringify(value, (_key, inner: unknown) =>
    isObject(inner) ? Object.fromEntries(Object.entries(inner).sort(byKey)) : inner,
  );
}

export function partsOf(content: string | Part[]): Part[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

export function hasText(part: Part): boolean {
  return part.type === "text" || part.type === "reasoning";
}

/** The stream gate's name for a kind of text. */
export function kindOf(type: string): string {
  return type === "reasoning" ? "thinking" : type;
}

/** Of a file, interceptors see the name and type, and not the bytes. */
function showPart(part: Part): object {
  if (hasText(part)) return { type: kindOf(part.type), text: part.text };
  if (part.type === "tool-result") return { type: part.type, content: showOutput(part.output) };
  return { type: part.type, media_type: part.mediaType, filename: part.filename };
}

/** One text is a string, as it is for the stream gate. */
export function showContent(parts: readonly Part[]): unknown {
  const [first] = parts;
  if (!first) return null;
  return parts.length === 1 && first.type === "text" ? first.text : parts.map(showPart);
}

export function rebuildContent(parts: readonly Part[], judged: unknown): Part[] {
  if (same(showContent(parts), judged)) return [...parts];
  if (judged === null) return [];
  const items = Array.isArray(judged) ? judged : [{ type: "text", text: asText(judged) }];
  return rewriteEach(parts, showPart, items, rebuildPart);
}

/**
 * Rewritten text loses the response's metadata, which can quote the old text, sign it, or point to
 * the provider's copy of it.
 */
function rebuildPart(item: unknown, original?: Part): Part {
  if (!isObject(item)) return { type: "text", text: asText(item) };
  if (item.type === "thinking") return { type: "reasoning", text: asText(item.text) };
  if (item.type === "text") return { type: "text", text: asText(item.text) };
  if (!original || original.type !== item.type) return { type: "text", text: asText(item) };
  if (original.output) return { ...original, output: rebuildOutput(item.content, original.output) };
  return { ...original, filename: item.filename };
}

export function showOutput(output: ToolOutput | undefined): unknown {
  if (output?.type === "content") return showContent(output.value as Part[]);
  return output?.value ?? output?.reason ?? null;
}

export function rebuildOutput(judged: unknown, original: ToolOutput | undefined): ToolOutput {
  if (original?.type === "content") {
    return { ...original, value: rebuildContent(original.value as Part[], judged) };
  }
  const form = typeof judged === "string" ? "text" : "json";
  const isError = original !== undefined && !["text", "json"].includes(original.type);
  return { ...original, type: isError ? `error-${form}` : form, value: judged };
}

export function isCall(part: Part): boolean {
  return part.type === "tool-call";
}

/** A tool's input as an object. What is none is put under `input`. */
export function argsOf(input: unknown): object {
  return isObject(input) ? input : { input };
}

export interface ShownCall {
  id: string;
  name: string;
  args: object;
}

/** A response has a call's input as JSON text, and a message has it parsed. */
export function showCall({ toolCallId = "", toolName = "", input }: Part): ShownCall {
  let parsed = input ?? {};
  try {
    if (typeof input === "string") parsed = JSON.parse(input.trim() || "{}") as object;
  } catch {
    // The SDK tells the model that its input is not JSON. Interceptors see it as text.
  }
  return { id: toolCallId || toolName, name: toolName, args: argsOf(parsed) };
}

export function rebuildCalls(
  calls: readonly Part[],
  judged: readonly ShownCall[],
  encode: (args: object) => unknown,
): Part[] {
  return rewriteEach(calls, showCall, judged, ({ id, name, args }, original) => ({
    ...original,
    type: "tool-call",
    toolCallId: id,
    toolName: name,
    input: encode(args),
  }));
}

/** `parts` with `replacements` in the places of `replaced`, and any that are left over at the end. */
export function substitute(
  parts: readonly Part[],
  replaced: readonly Part[],
  replacements: readonly Part[],
): Part[] {
  const places = new Set(replaced);
  const next = replacements.values();
  return [
    ...parts.flatMap((part) => (places.has(part) ? (next.next().value ?? []) : part)),
    ...next,
  ];
}
