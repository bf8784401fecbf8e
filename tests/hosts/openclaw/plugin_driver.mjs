// Load the plugin with a stand-in for OpenClaw's API, make the calls on standard input in turn,
// and print what each returned. A call is [hook, event, ctx]; the hook `sent` gives the messages
// that the plugin has sent by itself, and `file` writes one as a tool would.

import { readFileSync, writeFileSync } from "node:fs";

const sent = [];
const hooks = { sent: () => sent.splice(0), file: ({ path, text }) => writeFileSync(path, text) };
let entry;
let workspace;
let isOffline;
let textChunkLimit;
const keyOf = ({ kind, id }) => `agent:main:${kind === "group" ? `telegram:group:${id}` : "main"}`;
function sendText({ to, text, payload }) {
  if (isOffline) throw new Error("offline");
  sent.push({ to, text, presentation: payload?.presentation });
}
const { default: plugin } = await import(process.argv[2]);
const config = { commands: { ownerAllowFrom: ["telegram:1001"] } };
plugin.register({
  config,
  runtime: {
    agent: { session: { getSessionEntry: () => entry }, resolveAgentWorkspaceDir: () => workspace },
    channel: {
      outbound: { loadAdapter: () => ({ sendText, sendPayload: sendText, textChunkLimit }) },
      routing: { resolveAgentRoute: ({ peer }) => ({ sessionKey: keyOf(peer) }) },
    },
  },
  on: (name, handler) => (hooks[name] = handler),
  registerTool: (make, { name }) => (hooks[name] = (given, ctx) => make(ctx).execute("1", given)),
  registerInteractiveHandler: ({ handler }) => (hooks.press = handler),
  registerCommand: ({ handler }) => (hooks.command = (_, ctx) => handler(ctx)),
});
const results = [];
for (const [hook, event, ctx] of JSON.parse(readFileSync(0, "utf8"))) {
  workspace ??= ctx.workspaceDir;
  ({ entry, isOffline, textChunkLimit, settings: config.session } = ctx);
  results.push((await hooks[hook](event, ctx)) ?? null);
}
process.stdout.write(JSON.stringify(results), () => process.exit());
