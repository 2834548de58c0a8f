import { type Json, kindOf } from "./text.js";

type Table = Record<string, Json>;

/** Throws if a key was never read, which is how a misspelt one shows. Not for plugins. */
export let rejectUnread: (settings: Settings) => void;

/**
 * The operator's `settings` table. A key with no `fallback` is required. A value of the wrong
 * type stops the load, and so does a key that `configure` never reads.
 */
export class Settings {
  readonly #values: Table;
  readonly #prefix: string;
  readonly #read = new Set<string>();
  readonly #nested: Settings[] = [];

  static {
    rejectUnread = (settings) => {
      const unread = Object.keys(settings.#values).find((key) => !settings.#read.has(key));
      if (unread !== undefined) {
        const known = [...settings.#read].map((key) => `\`${key}\``).join(", ");
        const hint = known ? `expected one of ${known}` : "this interceptor takes none";
        throw new Error(`unknown setting \`${settings.#prefix}${unread}\`: ${hint}`);
      }
      settings.#nested.forEach(rejectUnread);
    };
  }

  constructor(values: Table, prefix: string = "") {
    this.#values = values;
    this.#prefix = prefix;
  }

  string(key: string, fallback?: string): string {
    return this.#take(key, fallback, "a string", isString);
  }

  number(key: string, fallback?: number): number {
    return this.#take(key, fallback, "a number", (value) => typeof value === "number");
  }

  boolean(key: string, fallback?: boolean): boolean {
    return this.#take(key, fallback, "true or false", (value) => typeof value === "boolean");
  }

  strings(key: string, fallback?: string[]): string[] {
    return this.#take(key, fallback, "a list of strings", listOf(isString));
  }

  /** One of the given words. */
  choice<const T extends string>(key: string, words: readonly T[], fallback?: NoInfer<T>): T {
    const expected = words.map((word) => `"${word}"`).join(" or ");
    return this.#take(key, fallback, expected, (value): value is T => words.includes(value as T));
  }

  /** A list of tables, as from `[[settings.rule]]`, each checked as this one is. */
  tables(key: string, fallback?: Table[]): Settings[] {
    return this.#take(key, fallback, "a list of tables", listOf(isTable)).map((table, index) => {
      const nested = new Settings(table, `${this.#prefix}${key}[${index}].`);
      this.#nested.push(nested);
      return nested;
    });
  }

  /** The whole table, unchecked, as for a schema library. Every key then counts as read. */
  all(): Table {
    for (const key of Object.keys(this.#values)) this.#read.add(key);
    return this.#values;
  }

  #take<T extends Json>(
    key: string,
    fallback: T | undefined,
    expected: string,
    fits: (value: Json) => value is T,
  ): T {
    this.#read.add(key);
    const name = `\`${this.#prefix}${key}\``;
    const value = Object.hasOwn(this.#values, key) ? this.#values[key] : undefined;
    if (value === undefined) {
      if (fallback === undefined) throw new Error(`${name} is missing: set it to ${expected}`);
      return fallback;
    }
    if (!fits(value)) throw new Error(`${name} must be ${expected}`);
    return value;
  }
}

function isString(value: Json): value is string {
  return typeof value === "string";
}

function isTable(value: Json): value is Table {
  return kindOf(value) === "an object";
}

function listOf<T extends Json>(fits: (item: Json) => item is T): (value: Json) => value is T[] {
  return (value): value is T[] => Array.isArray(value) && value.every(fits);
}
