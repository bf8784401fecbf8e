// gitmem's hook pack: the part of the plugin's work that OpenClaw's internal hooks allow.

import { join } from "node:path";

import { WORK_WAIT_MS, send } from "./bridge.js";

const EVENTS = {
  "agent:bootstrap": "prompt",
  "message:sent": "turn-end",
  "session:compact:before": "compaction",
  "command:new": "reset",
  "command:reset": "reset",
};

// Only some events name the workspace, and a bootstrap comes before the others.
const workspaces = new Map();

export default async function handler({ type, action, sessionKey: session, context }) {
  const event = EVENTS[`${type}:${action}`];
  const agent = session?.split(":")[1];
  if (context?.workspaceDir) workspaces.set(agent, context.workspaceDir);
  const workspace = workspaces.get(agent);
  if (!event || !session || !workspace) return;
  // These hooks say nothing of the chat but its key.
  const known = { event, workspace, session, chat: {} };
  if (event !== "prompt") {
    await send(known, WORK_WAIT_MS);
    return;
  }
  const reply = await send({ ...known, has_tools: false });
  if (reply.context) {
    const content = [reply.context, ...reply.withheld.map((text) => `Tell the owner: ${text}`)];
    const file = { name: "gitmem", path: join(workspace, "gitmem"), missing: false };
    context.bootstrapFiles?.push({ ...file, content: content.join("\n") });
  }
}
