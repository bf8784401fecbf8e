// `/gitmem ...` and its buttons, and the writes that OpenClaw's own tools make for it.

import { createHash, randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { WORK_WAIT_MS, rootOf } from "./bridge.js";
import { confirmOwner, describe, senderOf, shared, speakerOf } from "./chats.js";
import { NAMESPACE, fenced, pressed, sendTo, withButtons } from "./messages.js";

const WRITING_VERBS = /^\s*(?:inbox\s+)?(approve|keep|undo|rollback|restore|trust|fix)\b/i;

export function registerCommand(host) {
  host.api.registerCommand({
    name: "gitmem",
    description: "What the agent learned and dropped: keep, undo, correct",
    acceptsArgs: true,
    requireAuth: true,
    requiredScopes: ["operator.admin"], // requireAuth alone admits every allowed sender
    handler: (ctx) => onCommand(host, { ...ctx, sessionKey: turnsKey(host.api.config, ctx) }),
  });
  host.api.registerInteractiveHandler?.({
    channel: "telegram",
    namespace: NAMESPACE,
    handler: async (press) => {
      await onPress(host, press).catch((error) => host.warn(`A button failed: ${error}`));
      return { handled: true }; // or the press would go to the model
    },
  });
}

/** Under the global scope a turn runs as `global`, but a command still names the main session. */
function turnsKey(config, { sessionKey, agentId }) {
  const { scope, mainKey = "main" } = config?.session ?? {};
  return scope === "global" && sessionKey === `agent:${agentId}:${mainKey}` ? "global" : sessionKey;
}

async function onCommand(host, ctx) {
  const isOwner = ctx.senderIsOwner === true || !!ctx.gatewayClientScopes?.includes("operator.admin");
  if (isOwner) confirmOwner(host.api, ctx);
  const caller = { is_owner: isOwner, sender: senderOf(ctx), ...describe(host.api, ctx) };
  const { text, problem, buttons } = await answer(host, ctx, caller, ctx.args);
  return problem ? { text: `gitmem: ${problem}` } : withButtons({ text: fenced(text) }, buttons, ctx);
}

/** OpenClaw lets anybody press. Where it names no owner, gitmem knows whom it has pinned. */
async function onPress(host, press) {
  const { api } = host;
  const { channel, accountId, senderId, isGroup, threadId, callback } = press;
  const speaker = speakerOf(api, press);
  if (!senderId || speaker === "guest") return;
  const { agentId, data } = pressed(callback.payload);
  const group = (id) => ({ kind: "group", id });
  const routed = api.runtime.channel.routing.resolveAgentRoute({
    cfg: api.config,
    channel,
    accountId,
    peer: isGroup ? group(press.conversationId) : { kind: "direct", id: senderId },
    parentPeer: isGroup && press.parentConversationId ? group(press.parentConversationId) : undefined,
  });
  // A topic may have another agent than its group.
  const key = routed.sessionKey.replace(/^agent:[^:]+/, `agent:${agentId}`);
  const ctx = { config: api.config, agentId, sessionKey: turnsKey(api.config, { sessionKey: key, agentId }) };
  const chat = { speaker, is_group: isGroup, channel, id: callback.chatId };
  const caller = { is_owner: false, is_press: true, sender: senderOf(press), chat };
  const { text, problem, buttons } = await answer(host, ctx, caller, data);
  const said = problem ? speaker === "owner" && `gitmem: ${problem}` : text;
  if (said) await sendTo(api, { channel, accountId, threadId, to: callback.chatId }, said, buttons, ctx);
}

/** The reply's `text` and `buttons` once its files are written, or else a `problem`. */
async function answer(host, ctx, caller, args) {
  const mayWrite = (caller.is_owner || caller.is_press) && WRITING_VERBS.test(args ?? "");
  const tools = mayWrite ? await fileTools(host, ctx) : undefined;
  const reply = await host.send("command", ctx, { ...caller, args, can_write: !!tools }, WORK_WAIT_MS);
  if (reply.failure) return { problem: reply.failure };
  const root = rootOf(host.workspace(ctx));
  if (reply.handover) {
    const problem = await eachFile(root, reply.handover, (file, content) => tools.write(file, content));
    const end = await host.send("handed", ctx, { ...caller, pending: reply.pending }, WORK_WAIT_MS);
    if (!end.is_committed) {
      const cause = problem ?? end.failure ?? "The file changed meanwhile.";
      return { problem: `The change was not recorded. ${cause} See /gitmem status.` };
    }
    const rest = reply.next && (await answer(host, ctx, caller, reply.next));
    if (rest?.text) return { ...rest, text: `${reply.text}\n\n${rest.text}` };
  }
  if (reply.rewrite) {
    const problem = await eachFile(root, reply.rewrite, (file, content) => tools.addAnew(file, content));
    const end = await host.send("trusted", ctx, caller, WORK_WAIT_MS);
    return { text: end.text, problem: problem ?? end.failure };
  }
  return reply;
}

/** After a write of gitmem's own, so that the agent's next edit does not cost it the file. */
export async function trustAnew(host, ctx, files) {
  const tools = await fileTools(host, { config: host.api.config, ...ctx });
  const root = rootOf(host.workspace(ctx));
  return !!tools && !(await eachFile(root, files, (file, content) => tools.addAnew(file, content)));
}

/** OpenClaw's own tools, which keep its trust in MEMORY.md. Not every release offers them. */
async function fileTools(host, ctx) {
  let offered;
  try {
    const { createOpenClawCodingTools } = await import("openclaw/plugin-sdk/agent-harness");
    const { config, agentId, sessionKey, sessionId } = ctx;
    const workspaceDir = host.workspace(ctx);
    const options = { config, agentId, sessionKey, sessionId, workspaceDir, senderIsOwner: true };
    offered = createOpenClawCodingTools(options);
  } catch (error) {
    host.warn(`OpenClaw's write tool is not available: ${error}`);
    return undefined;
  }
  const named = (name) => offered.find((tool) => tool.name === name);
  if (!named("write")) return undefined;
  const write = (path, content) => execute(named("write"), { path, content });
  return {
    write,
    /** OpenClaw forgets a file that its patch tool deletes as its write tool left it. */
    async addAnew(path, content) {
      if (!named("apply_patch")) throw new Error("apply_patch is not among the agent's tools.");
      const added = content.split("\n").map((line) => `+${line}\n`);
      const patch = `*** Delete File: ${path}\n*** Add File: ${path}\n${added.join("")}`;
      await write(path, `${content}\n`); // the tool passes over a write that changes nothing
      try {
        await execute(named("apply_patch"), { input: `*** Begin Patch\n${patch}*** End Patch` });
      } finally {
        await write(path, content); // a patch does not keep line ends
      }
    },
  };
}

async function execute(tool, input) {
  const id = `gitmem-${randomUUID()}`;
  shared.ownCalls.add(id);
  try {
    await tool.execute(id, input);
  } finally {
    shared.ownCalls.delete(id);
  }
}

/** Returns what went wrong, if anything did. */
async function eachFile(root, files, write) {
  try {
    for (const { path, content, replaces } of files) {
      const file = join(root, path);
      const now = createHash("sha256").update(existsSync(file) ? readFileSync(file) : "");
      if (now.digest("hex") !== replaces) return `${path} changed meanwhile.`;
      await write(file, content);
    }
  } catch (error) {
    return `OpenClaw's write tool failed: ${error.message}`;
  }
  return undefined;
}
