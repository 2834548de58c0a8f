// For `just lint-node`: the guest SDK's rules, with Node's globals.

import shared from "../../guest-sdk/javascript/eslint.config.js";

const names = [
  "AbortController",
  "Buffer",
  "Response",
  "clearTimeout",
  "process",
  "setTimeout",
  "structuredClone",
];
const globals = Object.fromEntries(names.map((name) => [name, "readonly"]));

export default [...shared, { languageOptions: { globals } }];
