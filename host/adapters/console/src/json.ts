// JSON whose numbers keep every digit, and the paths of a transform.

declare global {
  interface JSON {
    rawJSON(text: string): object;
    isRawJSON(value: unknown): boolean;
  }
}

export const keepsDigits = "rawJSON" in JSON;

/** Like `JSON.parse`, but a number that would not be written back the same keeps its text. */
export function parseExact(text: string): unknown {
  return JSON.parse(text, (_key, value: unknown, { source }: { source?: string } = {}) =>
    typeof value === "number" && source !== undefined && String(value) !== source
      ? JSON.rawJSON(source)
      : value,
  );
}

export function pretty(value: unknown): string {
  return JSON.stringify(value, null, 2);
}

/** An object's members or an array's items. Any other value has none. */
export function children(value: unknown): [string, unknown][] {
  const isContainer = typeof value === "object" && value !== null && !JSON.isRawJSON(value);
  return isContainer ? Object.entries(value) : [];
}

/** A place in the target that a transform can name. */
export interface Place {
  path: string;
  keys: string[];
  value: unknown;
}

/** The target and what it holds, outermost first, down to a depth that a person can choose from. */
export function places(value: unknown, path = "$target", keys: string[] = []): Place[] {
  // The contract's paths cannot name other keys. Those are edited through their parent.
  const named = keys.length < 5 ? children(value).filter(([key]) => /^[\w-]+$/.test(key)) : [];
  const step = (key: string): string => (Array.isArray(value) ? `[${key}]` : `.${key}`);
  return [
    { path, keys, value },
    ...named.flatMap(([key, child]) => places(child, path + step(key), [...keys, key])),
  ];
}

/** A copy of `target` with `value` at `keys`. */
export function replaced(target: unknown, [first, ...rest]: string[], value: unknown): unknown {
  if (first === undefined) return value;
  const entries = children(target).map(([key, child]): [string, unknown] => [
    key,
    key === first ? replaced(child, rest, value) : child,
  ]);
  return Array.isArray(target) ? entries.map(([, child]) => child) : Object.fromEntries(entries);
}
