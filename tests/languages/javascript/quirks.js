// What only JavaScript can get wrong or lacks, by tool name. cases.toml has the expectations.

import { randomBytes, Verdict } from "hookcell";

const say = (value) => Verdict.allow().withReason(String(value));

export const quirks = {
  nothing() {},
  random() {
    const [one, other] = [randomBytes(16), randomBytes(16)];
    return say(`${one.length}:${one.join() === other.join()}`);
  },
  look_alike: () => ({ decision: "allow" }),
  promise: async () => Verdict.allow(),
  rejection: () => Promise.reject(new Error("rejected")),
  floating() {
    const check = async () => {
      await null;
      throw new Error("never reached");
    };
    check();
    return Verdict.allow();
  },
  floating_rejection() {
    Promise.reject(new Error("nobody listens"));
    return Verdict.allow();
  },
  throw_null() {
    throw null;
  },
  recursion: () => quirks.recursion().withLabel("deep"),
  not_a_number: () => Verdict.transform("$target.n", NaN),
  half_reason: () => say("a😀".slice(0, 2)),
  half_rewrite: (context) => context.rewriteStrings((text) => text.slice(0, 2)),
  half_value: () => Verdict.transform("$target", { text: "\ud83d" }),
  console() {
    const cycle = {};
    cycle.self = cycle;
    console.error("\ud83d", cycle, 1n, new Map([[1, 2]]), undefined, Symbol("s"), new Error("e"));
    return Verdict.allow();
  },
  unicode: () => say(/^\p{L}+$/u.test("éж") && "ﬁ".normalize("NFKC")),
  encoding: () => say(new TextDecoder().decode(new TextEncoder().encode("é😀"))),
  slashless: (context) => say(context.text("target.text")),
  stall(context) {
    const text = context.text("/target/text");
    for (;;) if (text === "never") return Verdict.allow();
  },
  add_member: (context) => Verdict.transform("$target", { ...context.target(), dry_run: true }),
  expiring: (context) => say(context.sessionState.expiring(60_000).update("u", (old = "") => old + "x")),
};
