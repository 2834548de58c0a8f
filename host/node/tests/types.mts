// Compiled, never run: the published types must fit the AI SDK's, and refuse wrong uses.

import { generateText, streamText, tool, ToolLoopAgent } from "ai";
import { Host, Step } from "hookcell";
import { guard } from "hookcell/ai";
import { z } from "zod";

const host = await Host.default({
  resolver: (request) => request.approve(),
  interceptors: [({ actor }) => ({ decision: actor ? "allow" : "deny" })],
});
const tools = { add: tool({ inputSchema: z.object({ n: z.number() }), execute: ({ n }) => n }) };
const callOptionsSchema = z.object({ chat: z.string() });
const agent = guard(host, new ToolLoopAgent({ model: "a/b", tools, callOptionsSchema }), {
  sessionId: ({ options }) => options.chat,
});
const { staticToolResults } = await agent.generate({ prompt: "", options: { chat: "" } });
export const sum: number | undefined = staticToolResults[0]?.output;
export const text: string = (await guard(host, generateText)({ model: "a/b", prompt: "" })).text;
export const response: Response = guard(host, streamText, { sessionId: "a" })({
  model: "a/b",
  prompt: "",
}).toUIMessageStreamResponse();

export const role: string = (await host.session().emit(Step.input(""))).role;
export const length: number = await host.guard((one: { text: string }) => one.text.length)({
  text: "",
});
// @ts-expect-error A resolver must answer through its request.
await Host.default({ resolver: () => true });
