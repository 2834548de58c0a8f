import { type Context, defineInterceptor, type Settings, Verdict } from "hookcell";

interface Config {
  blocked: string[];
}

export default defineInterceptor({
  points: ["pre_tool_call"],

  configure(settings: Settings): Config {
    return { blocked: settings.strings("blocked", ["delete_database"]) };
  },

  intercept(context: Context, { blocked }: Config): Verdict {
    if (context.tool !== undefined && blocked.includes(context.tool)) {
      return Verdict.deny("blocked_tool", "This tool is not allowed.");
    }
    return Verdict.allow();
  },
});
