import type { Context, Settings } from "hookcell";

/** `tool` may run only once `after` has succeeded, with equal values for the `same` arguments. */
export interface Rule {
  tool: string;
  after: string;
  same: string[];
  /** Tools whose success makes `after` due again. */
  resetBy: string[];
}

export function readRules(settings: Settings): Rule[] {
  return settings.tables("rule").map((table: Settings, index: number): Rule => {
    const rule = {
      tool: table.string("tool"),
      after: table.string("after"),
      same: table.strings("same", []),
      resetBy: table.strings("reset_by", []),
    };
    if (rule.tool === rule.after) {
      throw new Error(`\`rule[${index}]\`: ${rule.tool} could never run. Give \`after\` another tool`);
    }
    return rule;
  });
}

/**
 * Names the rule and the values of its arguments, or is `undefined` if one is absent or null.
 */
export function stateKey(rule: Rule, context: Context): string | undefined {
  const values: string[] = [];
  for (const name of rule.same) {
    const pointer = `/tool_call/args/${name.replaceAll("~", "~0").replaceAll("/", "~1")}`;
    const text = context.text(pointer);
    // Other values stay as written, since two long ids can round to one number.
    const value = text === undefined ? context.raw(pointer) : JSON.stringify(text);
    if (value === undefined || value === "null") return undefined;
    values.push(value);
  }
  return `${ruleKey(rule)}${values.join(",")}`;
}

/** Holds the rule itself, not its position, so that it stays true when the operator edits the list. */
export function ruleKey(rule: Rule): string {
  return JSON.stringify([rule.tool, rule.after, rule.same]);
}
