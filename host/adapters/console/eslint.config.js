// For `just lint-console`: the guest SDK's rules, also for JSX, and no way to write markup.

import shared from "../../../guest-sdk/javascript/eslint.config.js";

const names = ["AbortController", "document", "fetch", "process", "setTimeout"];
const globals = Object.fromEntries(names.map((name) => [name, "readonly"]));
const markup = "/^(dangerouslySetInnerHTML|innerHTML|outerHTML|insertAdjacentHTML)$/";

export default [
  ...shared.map((config) =>
    config.files?.flat().includes("**/*.ts") ? { ...config, files: ["**/*.{ts,tsx}"] } : config,
  ),
  { files: ["**/*.js"], languageOptions: { globals } },
  {
    rules: {
      "no-restricted-syntax": [
        "error",
        { selector: `[name=${markup}]`, message: "Payload must stay text." },
      ],
    },
  },
];
