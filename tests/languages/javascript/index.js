// The guest of the suite that every language passes.

import { defineInterceptor, FileError, readTextFile, Verdict } from "hookcell";

import { quirks } from "./quirks.js";

function explode() {
  throw new Error("boom");
}

function text(context, pointer) {
  return context.text(pointer) ?? "";
}

function file(path) {
  try {
    return Verdict.allow().withReason(readTextFile(path));
  } catch (error) {
    if (error instanceof FileError) return Verdict.deny(error.code);
    throw error;
  }
}

export default defineInterceptor({
  points: ["pre_tool_call"],
  needs: ["state", "files", "transform"],
  configure: (settings) => settings.string("tag"),

  intercept(context, tag) {
    switch (context.tool) {
      case "allow":
        return Verdict.allow();
      case "deny":
        return Verdict.deny("denied", "not today");
      case "escalate":
        return Verdict.escalate("ask", undefined, { who: "ops" });
      case "transform":
        return Verdict.transform("$target.n", 1);
      case "annotate":
        return Verdict.warn("careful", "mind the gap")
          .withLabel("seen")
          .withEvidence({ artefact: "sha256:00" });
      case "throw":
        console.log("about to fail");
        return explode();
      case "echo":
        return Verdict.deny("echo", text(context, "/target/text"));
      case "header":
        return Verdict.allow().withReason(
          `${context.sessionId}:${context.sequence}:${context.labels().join(",")}`,
        );
      case "tag": {
        const verdict = context.rewriteStrings((old) => old + tag) ?? Verdict.allow();
        return verdict.withReason(text(context, "/target/text"));
      }
      case "count":
        return Verdict.allow().withReason(String(context.sessionState.increment("n")));
      case "swap": {
        const swapped = context.globalState.compareAndSwap("k", undefined, "v");
        return Verdict.allow().withReason(`${swapped}:${context.globalState.get("k")}`);
      }
      case "file":
        return file(text(context, "/target/path"));
      case "big":
        for (let left = Number(context.get("/target/times")); left > 0; left--) context.raw("");
        return Verdict.allow().withReason("read");
      default:
        return quirks[context.tool](context);
    }
  },
});
