import { defineInterceptor, Verdict } from "hookcell";
import { postJson } from "hookcell/http";

export default defineInterceptor({
  points: ["input", "output"],

  configure(settings) {
    return {
      url: settings.string("url", "https://api.openai.com/v1/moderations"),
      model: settings.string("model", "omni-moderation-latest"),
      ignored: settings.strings("ignore", []),
      flagged: settings.choice("flagged", ["deny", "escalate"], "deny"),
    };
  },

  intercept(context, { url, model, ignored, flagged }) {
    const input = textOf(context.get("/target/content"));
    if (input.trim() === "") return Verdict.allow();

    // An exception fails the call, so an outage or a reply of another shape denies.
    const { results } = postJson(url, { model, input });
    if (!Array.isArray(results) || results.length === 0) throw new Error("the reply has no results");
    const found = new Set(results.flatMap(categoriesOf).filter((name) => !ignored.includes(name)));
    if (found.size === 0) return Verdict.allow();
    return Verdict[flagged]("moderation_flagged", `The text was flagged: ${[...found].join(", ")}.`);
  },
});

/** Content is a string, or parts. Of a part that has a `type`, only the text goes to the service. */
function textOf(content) {
  if (typeof content === "string") return content;
  if (content === null || typeof content !== "object") return "";
  const parts = "type" in content ? [content.text, content.content] : Object.values(content);
  return parts.map(textOf).filter(Boolean).join("\n");
}

// Messages reach the audit log, so a service that quotes the text here must not get it in there.
const CATEGORY = /^[a-z_/-]{1,40}$/;

function categoriesOf({ flagged, categories }) {
  if (typeof flagged !== "boolean") throw new Error("a result has no `flagged`");
  if (!flagged) return [];
  const names = Object.keys(categories ?? {}).filter((name) => categories[name] === true);
  return names.length > 0 ? names.map((name) => (CATEGORY.test(name) ? name : "other")) : ["other"];
}
