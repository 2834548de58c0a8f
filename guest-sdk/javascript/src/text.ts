/** A value that JSON can hold. */
export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** Text for the host, which takes only UTF-8: half a surrogate pair becomes U+FFFD. */
export function hostText(what: string, text: unknown): string {
  if (typeof text !== "string") {
    throw new TypeError(`${what} must be a string, not ${kindOf(text)}`);
  }
  return text.toWellFormed();
}

/** JSON text for the host. `NaN` is refused, where `JSON.stringify` would write `null`. */
export function hostJson(what: string, value: unknown): string {
  const json = JSON.stringify(value, (_, item: unknown) => {
    if (typeof item === "number" && !Number.isFinite(item)) {
      throw new TypeError(`${what} holds ${item}, which JSON cannot`);
    }
    return typeof item === "string" ? item.toWellFormed() : item;
  }) as string | undefined;
  if (json === undefined) {
    throw new TypeError(`${what} must be a JSON value, not ${kindOf(value)}`);
  }
  return json;
}

/** Names a value's type in a message, without quoting the value. */
export function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (value instanceof Promise) return "a promise";
  if (Array.isArray(value)) return "a list";
  return typeof value === "object" ? "an object" : `a ${typeof value}`;
}
