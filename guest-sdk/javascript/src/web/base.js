// What QuickJS lacks and every plugin gets. It loads before any module that may look for it.

import { TextDecoder, TextEncoder } from "@exodus/bytes/encoding-lite.js";

import { log } from "../log.js";

const console = { log, info: log, debug: log, warn: log, error: log };
Object.assign(globalThis, { console, TextDecoder, TextEncoder });
