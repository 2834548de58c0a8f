import { type Context, defineInterceptor, Verdict } from "hookcell";

import { readRules, type Rule, ruleKey, stateKey } from "./rules.js";

export default defineInterceptor({
  points: ["pre_tool_call", "post_tool_call"],
  needs: ["state"],
  configure: readRules,

  intercept(context: Context, rules: Rule[]): Verdict {
    return context.point === "pre_tool_call" ? check(context, rules) : remember(context, rules);
  },
});

function check(context: Context, rules: Rule[]): Verdict {
  for (const rule of rules.filter(({ tool }) => tool === context.tool)) {
    const key = stateKey(rule, context);
    if (key === undefined || context.sessionState.get(key) !== mark(context, rule)) {
      const same = rule.same.length > 0 ? ` with the same ${rule.same.join(" and ")}` : "";
      return Verdict.deny("prerequisite_missing", `Call ${rule.after}${same} first.`);
    }
  }
  return Verdict.allow();
}

/** Only a result counts: a call that was blocked, or that failed, has checked nothing. */
function remember(context: Context, rules: Rule[]): Verdict {
  if (context.get("/tool_result/is_error") !== false) return Verdict.allow();
  for (const rule of rules) {
    const met = rule.after === context.tool;
    if (!met && !rule.resetBy.some((tool) => tool === context.tool)) continue;
    const key = stateKey(rule, context);
    if (key !== undefined) {
      const value = met ? mark(context, rule) : undefined;
      context.sessionState.update(key, () => value);
    } else if (!met) {
      // The call does not say what it changed, so everything is due again.
      context.sessionState.update(`resets${ruleKey(rule)}`, (count) => String(Number(count ?? 0) + 1));
    }
  }
  return Verdict.allow();
}

/** What is stored for a rule that is met. It changes when all of the rule's values are reset. */
function mark(context: Context, rule: Rule): string {
  return `met${context.sessionState.get(`resets${ruleKey(rule)}`) ?? ""}`;
}
