import host from "hookcell:interceptor/files@0.1.0";

import { hostText } from "./text.js";

const PROBLEMS = {
  not_found: "there is no such file",
  refused: "it lies outside the granted directory, is no regular file, or cannot be read",
  too_large: "the file is too large",
};

/** Why a file could not be read. */
export class FileError extends Error {
  override readonly name = "FileError";
  readonly code: keyof typeof PROBLEMS;

  constructor(path: string, code: keyof typeof PROBLEMS) {
    super(`\`${path}\`: ${PROBLEMS[code]}`);
    this.code = code;
  }
}

/** Reads a file in the directory that the operator granted, or throws a {@link FileError}. */
export function readFile(path: string): Uint8Array {
  try {
    return host.read(hostText("a path", path));
  } catch (error) {
    // The bindings throw the WIT error as the `payload` of an `Error`.
    const { payload } = error as { payload?: string };
    if (payload === undefined) throw error;
    throw new FileError(path, payload.replace("-", "_") as FileError["code"]);
  }
}

/** As {@link readFile}, for UTF-8 text. A byte-order mark is dropped. */
export function readTextFile(path: string): string {
  const bytes = readFile(path);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new TypeError(`\`${path}\` is not UTF-8`, { cause });
  }
}
