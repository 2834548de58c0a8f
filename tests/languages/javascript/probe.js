// Does what a case of ../sameness asks for, and reports the answers in the verdict's message.

import { FileError, readTextFile, Verdict } from "hookcell";

const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

export function probe(context) {
  const text = context.text("/extensions/probe");
  if (text === undefined) return undefined;
  const script = JSON.parse(text);
  const answers = script.actions.map((action) => act(context, action));
  let verdict = Verdict.allow();
  for (const [method, ...rest] of script.verdict) {
    if (method === "rewrite") verdict = context.rewriteStrings((old, at) => `${at}=${old}`) ?? verdict;
    else verdict = method in Verdict ? Verdict[method](...rest) : verdict[camel(method)](...rest);
  }
  return answers.length > 0 ? verdict.withMessage(JSON.stringify(answers)) : verdict;
}

function act(context, [action, ...rest]) {
  switch (action) {
    case "header":
      return [context.point, context.sessionId, context.sequence, context.tool];
    case "state": {
      const [scope, ttlMs, method, ...values] = rest.map((value) => value ?? undefined);
      const state = context[`${scope}State`];
      return (ttlMs ? state.expiring(ttlMs) : state)[camel(method)](...values);
    }
    case "file":
      try {
        return readTextFile(rest[0]);
      } catch (error) {
        if (error instanceof FileError) return error.code;
        throw error;
      }
    case "log":
      return console.log("x".repeat(rest[0]));
    case "wait":
      for (const end = Date.now() + rest[0]; Date.now() <= end; );
      return null;
    case "repeat":
      for (let left = rest[0]; left > 0; left--) act(context, rest[1]);
      return null;
    case "catch":
      try {
        return act(context, rest[0]);
      } catch {
        return null;
      }
    case "globals":
      return rest.map((name) => typeof globalThis[name]);
    default:
      return context[action](...rest);
  }
}
