import type { JSX } from "preact";

import { useResource } from "../api";
import { Badge } from "../parts/common";
import { Text } from "../parts/text";
import { count, type Decision } from "../words";

const CHECKING_POLL_MS = 1_000;

type Check =
  | { status: "checking" | "empty" }
  | { status: "sound"; lines: number; torn: number }
  | { status: "damaged" | "failed"; message: string };

function describe(check: Check): { label: string; tone?: Decision; detail: string } {
  switch (check.status) {
    case "checking":
      return { label: "Checking the log…", detail: "A long log takes a while to check." };
    case "empty":
      return { label: "The log is empty", detail: "There is nothing to check yet." };
    case "damaged":
      return { label: "The log was altered", tone: "deny", detail: check.message };
    case "failed":
      return { label: "The log could not be checked", tone: "ask", detail: check.message };
    case "sound": {
      const torn = check.torn > 0 ? ` A crash cut ${count(check.torn, "line")} short.` : "";
      const detail =
        `Each line is sealed to the one before it, and the seals of ${count(check.lines, "line")} hold.${torn}` +
        " This cannot show lines cut from the end, or a log that was written anew.";
      return { label: "The log is intact", tone: "allow", detail };
    }
  }
}

/** Whether the log's hash chain is sound. It stays one line high until the reader opens it. */
export function Chain(): JSX.Element {
  const { data, error } = useResource<Check>(
    "chain",
    ({ status }) => status === "checking" && CHECKING_POLL_MS,
  );
  const { label, tone, detail } = describe(
    error ? { status: "failed", message: error.message } : (data ?? { status: "checking" }),
  );
  return (
    <details class="chain">
      <summary>
        <Badge tone={tone}>{label}</Badge>
      </summary>
      <p class="muted">
        <Text of={detail} />
      </p>
    </details>
  );
}
