// For `just lint-javascript`, which runs from the root of the checkout.

import { createRequire } from "node:module";

const require = createRequire(new URL("../../.tools/javascript/", import.meta.url));
const { defineConfig } = require("eslint/config");
const js = require("@eslint/js");
const ts = require("typescript-eslint");

const readonly = (...names) => Object.fromEntries(names.map((name) => [name, "readonly"]));

export default defineConfig(
  { ignores: ["**/sdk/", "**/.build/", "**/dist/"] },
  js.configs.recommended,
  {
    languageOptions: {
      globals: readonly("console", "TextDecoder", "TextEncoder", "URL", "URLSearchParams"),
    },
    rules: { eqeqeq: "error" },
  },
  { files: ["guest-sdk/javascript/build/*.js"], languageOptions: { globals: readonly("process") } },
  {
    files: ["**/*.ts"],
    extends: [ts.configs.strict],
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      // No import can bring in ambient declarations without also running at build time.
      "@typescript-eslint/triple-slash-reference": ["error", { path: "always" }],
    },
  },
);
