import { defineInterceptor, Verdict } from "hookcell";

export default defineInterceptor({
  points: ["pre_tool_call"],

  configure(settings) {
    return { blocked: settings.strings("blocked", ["delete_database"]) };
  },

  intercept(context, { blocked }) {
    if (context.tool !== undefined && blocked.includes(context.tool)) {
      return Verdict.deny("blocked_tool", "This tool is not allowed.");
    }
    return Verdict.allow();
  },
});
