import { defineInterceptor, Verdict } from "hookcell";

import { AllowList } from "./allow-list.js";
import { findUrls } from "./find.js";

export default defineInterceptor({
  points: ["pre_tool_call"],

  configure(settings) {
    return {
      allowed: new AllowList(settings.strings("allow")),
      unlisted: settings.choice("unlisted", ["deny", "escalate"], "deny"),
    };
  },

  intercept(context, { allowed, unlisted }) {
    let verdict = Verdict.allow();
    // Parsing is the slow part, and a document tends to link to few sites.
    for (const origin of new Set(findUrls(context.target()))) {
      const url = parseOrigin(origin);
      if (url === null) {
        return Verdict.deny("ambiguous_url", "Write each URL plainly, with no user name or backslash.");
      }
      if (!allowed.has(url)) {
        verdict = Verdict[unlisted]("url_not_allowed", "A URL is not on the allow-list. Use a listed site.");
      }
    }
    return verdict;
  },
});

// DNS allows 253 characters. The rest is room for a scheme and a port.
const MAX_ORIGIN = 300;

/** Null if it is no URL, or if parsers would differ on its host, as on `https://a\@b`. */
function parseOrigin(origin) {
  return origin.length > MAX_ORIGIN || /[@\\]/.test(origin) ? null : URL.parse(origin);
}
