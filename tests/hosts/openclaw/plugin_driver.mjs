// Load the plugin with a stand-in for OpenClaw's API, make the calls on standard input in turn,
// and print what each returned. A call is [hook, event, ctx].

import { readFileSync } from "node:fs";

const hooks = {};
const { default: plugin } = await import(process.argv[2]);
plugin.register({
  config: { commands: { ownerAllowFrom: ["telegram:1001"] } },
  on: (name, handler) => (hooks[name] = handler),
  registerTool: (make, { name }) => (hooks[name] = (given, ctx) => make(ctx).execute("1", given)),
  registerCommand: ({ handler }) => (hooks.command = (_, ctx) => handler(ctx)),
});
const results = [];
for (const [hook, event, ctx] of JSON.parse(readFileSync(0, "utf8"))) {
  results.push((await hooks[hook](event, ctx)) ?? null);
}
process.stdout.write(JSON.stringify(results), () => process.exit());
