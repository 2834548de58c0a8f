// The WIT world of a JavaScript plugin: the interceptor's, and WASI's random bytes.

import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { SDK } from "./tools.js";

const WORLD = `package hookcell:javascript;

world plugin {
  include hookcell:interceptor/interceptor@0.1.0;
  import wasi:random/random@0.2.0;
}

package wasi:random@0.2.0 {
  interface random {
    get-random-bytes: func(len: u64) -> list<u8>;
    get-random-u64: func() -> u64;
  }
}
`;

/**
 * @param {string} work A folder for intermediates
 * @returns {string} The folder that it wrote the world to
 */
export function writeWorld(work) {
  const folder = join(work, "wit");
  mkdirSync(join(folder, "deps"), { recursive: true });
  copyFileSync(join(SDK, "wit/interceptor.wit"), join(folder, "deps/interceptor.wit"));
  writeFileSync(join(folder, "world.wit"), WORLD);
  return folder;
}
