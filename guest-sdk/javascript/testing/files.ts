// Reads within the granted directory.

import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";

import { trap } from "./errors.js";
import { bytes } from "./json.js";

const MAX_FILE = 16 << 20;
const MAX_PATH = 4096;
// As in Linux.
const MAX_LINKS = 40;

/** The file's content. It throws the WIT error as the bindings do, as the `payload` of an `Error`. */
export function readWithin(directory: string, path: string): Uint8Array {
  if (bytes(path) > MAX_PATH) throw trap(`a file's path is over the limit of ${MAX_PATH} bytes`);
  let payload = "refused";
  try {
    const file = resolveWithin(directory, path);
    const stats = file === undefined ? undefined : lstatSync(file);
    if (file !== undefined && stats?.isFile()) {
      if (stats.size <= MAX_FILE) return new Uint8Array(readFileSync(file));
      payload = "too-large";
    }
  } catch (error) {
    if ((error as { code?: string }).code === "ENOENT") payload = "not-found";
  }
  throw Object.assign(new Error(payload), { payload });
}

/** Walks a step at a time, since no step or link may leave the directory, even to come back. */
function resolveWithin(directory: string, path: string): string | undefined {
  if (path === "") return "";
  if (path.startsWith("/")) return undefined;
  const pending = path.split("/");
  let [place, links] = [directory, 0];
  for (let step = pending.shift(); step !== undefined; step = pending.shift()) {
    if (!lstatSync(place).isDirectory() || (step === ".." && place === directory)) return undefined;
    const next: string = join(place, step);
    if (lstatSync(next).isSymbolicLink()) {
      const link: string = readlinkSync(next);
      if (link.startsWith("/") || ++links > MAX_LINKS) return undefined;
      pending.unshift(...link.split("/"));
    } else {
      place = next;
    }
  }
  return place;
}
