import type { JSX } from "preact";

import { Badge, Facts } from "../parts/common";
import { Text } from "../parts/text";

export interface Guard {
  name: string;
  layer: number;
  about: string | null;
  source: string;
  version: string | null;
  sha256: string | null;
  signer: string | null;
  origin: "builtin" | "file" | "registry" | "embedded";
  mode: string;
  on_error: "deny" | "continue";
  timeout_ms: number;
  tools: string[] | null;
  grants: { transform: boolean; state: boolean; files: string | null; http: string[] };
}

const builtinWords: Record<string, string> = {
  "builtin:allow": "Allows everything.",
  "builtin:budget": "Limits tool calls, and stops repeats.",
  "builtin:path-guard": "Keeps tools away from credentials, and from Hookcell’s own files.",
  "builtin:pii": "Masks personal data.",
  "builtin:provenance": "Asks before data goes to a place that only untrusted text named.",
  "builtin:rules": "Applies rules that the policy’s owner wrote.",
  "builtin:secrets": "Masks passwords and keys, and asks about a tool call that holds one.",
  "builtin:shell-guard": "Blocks shell commands that destroy work, and asks about doubtful ones.",
};

const unsignedWords: Record<Guard["origin"], string> = {
  builtin: "Built into Hookcell",
  file: "Nobody: it is a local file",
  registry: "Nobody",
  embedded: "Nobody: the host program supplies it",
};

function grantWords({ transform, state, files, http }: Guard["grants"]): string {
  const grants = [
    transform && "rewrite steps",
    state && "remember a session",
    files && `read files in ${files}`,
    http.length > 0 && `contact ${http.join(", ")}`,
  ].filter(Boolean);
  return grants.length > 0 ? `Judge, ${grants.join(", ")}` : "Only judge";
}

export function GuardCard({ guard, layer }: { guard: Guard; layer?: string }): JSX.Element {
  const about = guard.about ?? builtinWords[guard.source];
  const onFailure = guard.on_error === "deny" ? "is blocked" : "goes ahead";
  return (
    <section class="card stack tight">
      <div class="line">
        <h3>
          <Text of={guard.name} />
        </h3>
        {guard.mode !== "enforce" && <Badge>Only watching</Badge>}
      </div>
      {about && (
        <p class="muted">
          <Text of={about} />
        </p>
      )}
      <Facts
        of={{
          "Allowed to": grantWords(guard.grants),
          "Signed by": guard.signer ?? unsignedWords[guard.origin],
          "Only for tools": guard.tools?.join(", "),
          "If it fails": `The step ${onFailure}`,
          "Time limit": `${guard.timeout_ms.toLocaleString("en")} ms`,
          Source: `${guard.source} ${guard.version ?? ""}`.trim(),
          "SHA-256": guard.origin !== "builtin" && guard.sha256,
          [`Layer ${guard.layer + 1}`]: layer,
        }}
      />
    </section>
  );
}
