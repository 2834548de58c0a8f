// The WIT world of a JavaScript plugin: the interceptor's, and WASI's random bytes.
// componentize-qjs imports all of a world, so wasi:http is added only on demand.

import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { SDK } from "./tools.js";

/** @param {boolean} withHttp */
const world = (withHttp) => `package hookcell:javascript;

world plugin {
  include hookcell:interceptor/interceptor@0.1.0;
  import wasi:random/random@0.2.0;
  ${withHttp ? "include hookcell:http/client@0.1.0;" : ""}
}

package wasi:random@0.2.0 {
  interface random {
    get-random-bytes: func(len: u64) -> list<u8>;
    get-random-u64: func() -> u64;
  }
}
`;

/**
 * @param {string} code The bundle
 * @param {string} work A folder for intermediates
 * @returns {string} The folder that it wrote the world to
 */
export function writeWorld(code, work) {
  const folder = join(work, "wit");
  mkdirSync(join(folder, "deps"), { recursive: true });
  copyFileSync(join(SDK, "wit/interceptor.wit"), join(folder, "deps/interceptor.wit"));
  copyFileSync(join(SDK, "http.wit"), join(folder, "deps/http.wit"));
  writeFileSync(join(folder, "world.wit"), world(/^import .* "wasi:http\//m.test(code)));
  return folder;
}
