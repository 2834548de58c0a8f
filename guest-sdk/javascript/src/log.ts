import host from "hookcell:interceptor/log@0.1.0";

/** Appended to the bundle by build/bundle.js: the source of each line, as `[file, line]`. */
declare function hookcellSourceLines(): { files: string[]; lines: ([number, number] | null)[] };

let connected = false;

/** Top-level code runs at build time, where there is no host and so no log. */
export function connectLog(): void {
  connected = true;
}

/** Writes a line to the debug log, which never enters a record. `console.log` does the same. */
export function log(...values: unknown[]): void {
  if (connected) host.write(values.map(show).join(" ").toWellFormed());
}

/** Any value as text, and an error with its stack and causes. */
export function show(value: unknown): string {
  if (value instanceof Error) return showError(value);
  if (typeof value !== "object" || value === null) return String(value);
  try {
    return JSON.stringify(value, (_, item: unknown) => {
      if (item instanceof Map || item instanceof Set) return [...item];
      return typeof item === "bigint" || item instanceof RegExp ? String(item) : item;
    });
  } catch {
    // A value with a cycle is no reason to fail a call.
    return Object.prototype.toString.call(value);
  }
}

function showError(error: Error): string {
  const chain = new Set<unknown>([error]);
  for (const link of chain) {
    if (link instanceof Error && link.cause !== undefined) chain.add(link.cause);
  }
  const texts = [...chain].map((link) =>
    link instanceof Error ? `${String(link)}\n${inSources(link.stack ?? "")}` : show(link),
  );
  return texts.map((text) => text.trimEnd()).join("\nCaused by: ");
}

function inSources(stack: string): string {
  const { files, lines } = hookcellSourceLines();
  return stack.replace(/[^\s(]*bundle\.js:(\d+):\d+/g, (position, line: string) => {
    const source = lines[Number(line) - 1];
    return source ? `${files[source[0]] ?? ""}:${source[1]}` : position;
  });
}
