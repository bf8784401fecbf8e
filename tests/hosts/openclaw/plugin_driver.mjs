// Load the plugin with a stand-in for OpenClaw's API, make the calls on standard input in turn,
// and print what each returned. A call is [hook, event, ctx]; the hook `sent` gives the messages
// that the plugin has sent by itself, and `file` writes one as a tool would.

import { readFileSync, writeFileSync } from "node:fs";

const sent = [];
const hooks = { sent: () => sent.splice(0), file: ({ path, text }) => writeFileSync(path, text) };
let entry;
let workspace;
let isOffline;
function sendText({ to, text }) {
  if (isOffline) throw new Error("offline");
  sent.push({ to, text });
}
const { default: plugin } = await import(process.argv[2]);
const config = { commands: { ownerAllowFrom: ["telegram:1001"] } };
plugin.register({
  config,
  runtime: {
    agent: { session: { getSessionEntry: () => entry }, resolveAgentWorkspaceDir: () => workspace },
    channel: { outbound: { loadAdapter: () => ({ sendText }) } },
  },
  on: (name, handler) => (hooks[name] = handler),
  registerTool: (make, { name }) => (hooks[name] = (given, ctx) => make(ctx).execute("1", given)),
  registerCommand: ({ handler }) => (hooks.command = (_, ctx) => handler(ctx)),
});
const results = [];
for (const [hook, event, ctx] of JSON.parse(readFileSync(0, "utf8"))) {
  workspace ??= ctx.workspaceDir;
  ({ entry, isOffline, settings: config.session } = ctx);
  results.push((await hooks[hook](event, ctx)) ?? null);
}
process.stdout.write(JSON.stringify(results), () => process.exit());
