// gitmem's OpenClaw plugin. It passes events on and decides nothing: see gitmem/hosts/openclaw.py.

import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { WORK_WAIT_MS, command, rootOf, send } from "./bridge.js";

const TOOLS = JSON.parse(readFileSync(new URL("./tools.json", import.meta.url), "utf8"));
const WRITING_TOOLS = ["write", "edit", "apply_patch"];
const KEPT = 1000;

// OpenClaw registers a plugin more than once, so what one hook leaves for another lives here.
const { turns, writes, news, logged } = (globalThis[Symbol.for("gitmem.plugin")] ??= {
  turns: new Map(), // session: its workspace, its trigger, and whether the owner alone is there
  writes: new Map(), // tool call: the paths that were recorded before it
  news: new Map(), // workspace: what the owner should know, and what they were told
  logged: new Map(),
});

function keep(map, key, value) {
  map.delete(key);
  map.set(key, value);
  if (map.size > KEPT) map.delete(map.keys().next().value);
  return value;
}

export default {
  id: "gitmem",
  name: "gitmem",
  register(api) {
    const host = new Host(api);
    registerTurns(host);
    registerWrites(host);
    registerTools(host);
    registerCommand(host);
  },
};

class Host {
  constructor(api) {
    this.api = api;
  }

  /** A handler that throws before a tool call would block that tool. */
  on(hook, handler) {
    this.api.on(hook, async (event, ctx) => {
      try {
        return await handler(event ?? {}, ctx ?? {});
      } catch (error) {
        this.warn(`${hook} failed: ${error}`);
      }
    });
  }

  warn(text) {
    if (!logged.has(text)) this.api.logger?.warn(`gitmem: ${text}`);
    keep(logged, text, true);
  }

  workspace(ctx) {
    const known = ctx.workspaceDir ?? turns.get(ctx.sessionKey)?.workspace;
    const agent = ctx.agentId ?? ctx.sessionKey?.split(":")[1];
    return known ?? this.api.runtime.agent.resolveAgentWorkspaceDir(this.api.config, agent);
  }

  async send(event, ctx, more = {}, waitMs = undefined) {
    const session = ctx.sessionKey;
    if (!session) return { failure: "OpenClaw named no session." };
    const workspace = this.workspace(ctx);
    const trigger = ctx.trigger ?? turns.get(session)?.trigger;
    const reply = await send({ event, workspace, session, trigger, ...more }, waitMs);
    if (reply.failure) this.warn(reply.failure);
    const known = news.get(workspace) ?? keep(news, workspace, { alerts: [], withheld: [], told: [] });
    if (reply.alerts) known.alerts = reply.alerts;
    if (reply.is_direct) known.withheld = reply.withheld;
    known.told = known.told.filter((text) => [...known.alerts, ...known.withheld].includes(text));
    return reply;
  }

  /** Prompt hooks carry no owner flag. A turn without a sender comes from the gateway's own user. */
  isOwner({ senderId, channel }) {
    const owners = (this.api.config?.commands?.ownerAllowFrom ?? []).map(String);
    const names = [senderId, `${channel}:${senderId}`, "*"];
    return !senderId || owners.length === 0 || names.some((name) => owners.includes(name));
  }
}

function registerTurns(host) {
  host.on("before_prompt_build", async (_, ctx) => {
    // The flush before a compaction writes to a shared note, so it is shown nothing private.
    if (ctx.trigger === "memory") return undefined;
    const turn = keep(turns, ctx.sessionKey, { workspace: ctx.workspaceDir, trigger: ctx.trigger });
    const reply = await host.send("prompt", ctx);
    turn.isOwners = reply.is_direct && host.isOwner(ctx);
    return reply.context ? { prependContext: reply.context } : undefined;
  });
  host.on("agent_end", async (_, ctx) => {
    if (ctx.trigger !== "memory") await host.send("turn-end", ctx, {}, WORK_WAIT_MS);
  });
  host.on("before_compaction", async (_, ctx) => {
    await host.send("compaction", ctx, {}, WORK_WAIT_MS);
  });
  host.on("before_reset", async (_, ctx) => {
    await host.send("reset", ctx, {}, WORK_WAIT_MS);
  });
  host.on("session_end", async ({ reason, sessionKey }, ctx) => {
    if (reason !== "idle" && reason !== "daily") return;
    await host.send("reset", { sessionKey, ...ctx }, {}, WORK_WAIT_MS);
  });
  host.on("resolve_exec_env", ({ sessionKey }) =>
    sessionKey ? { GITMEM_SESSION: sessionKey, GITMEM_COMMAND: command[0] } : undefined,
  );

  // The owner is told here, once, whatever the model chooses to say.
  host.on("reply_payload_sending", async ({ payload, kind, sessionKey }, ctx) => {
    const turn = turns.get(sessionKey ?? ctx.sessionKey);
    const known = news.get(turn?.workspace);
    if (kind !== "final" || !payload?.text || !turn?.isOwners || !known) return undefined;
    turn.isOwners = false; // the next reply in this session may be to someone else
    await turn.recording; // OpenClaw does not wait for the hook that follows a write
    const fresh = [...known.alerts, ...known.withheld].filter((text) => !known.told.includes(text));
    if (fresh.length === 0) return undefined;
    known.told.push(...fresh);
    const text = [payload.text, ...fresh.map((line) => `gitmem: ${line}`)].join("\n\n");
    return { payload: { ...payload, text } };
  });
}

function registerWrites(host) {
  const callOf = (event, ctx) => `${ctx.sessionKey} ${event.toolCallId ?? ctx.toolCallId}`;

  host.on("before_tool_call", async (event, ctx) => {
    if (!WRITING_TOOLS.includes(event.toolName)) return;
    const named = [event.params?.path, event.params?.file_path, ...(event.derivedPaths ?? [])];
    const paths = named.filter((path) => typeof path === "string");
    const reply = await host.send("before-write", ctx, { paths });
    // Without that record, someone else's edit could be laid at this session's door.
    if (!reply.failure) keep(writes, callOf(event, ctx), paths);
  });
  host.on("after_tool_call", async (event, ctx) => {
    if (!WRITING_TOOLS.includes(event.toolName)) return;
    const paths = writes.get(callOf(event, ctx));
    writes.delete(callOf(event, ctx));
    if (!paths || event.error) return;
    const turn = turns.get(ctx.sessionKey) ?? {};
    await (turn.recording = host.send("after-write", ctx, { paths }));
  });
}

function registerTools(host) {
  for (const { name, description, parameters } of TOOLS) {
    const forCaller = (ctx) => ({
      name,
      label: name,
      description,
      parameters,
      catalogMode: "direct-only",
      async execute(_, given) {
        const reply = await host.send("tool", ctx, { tool: name, arguments: given }, WORK_WAIT_MS);
        // No throw: OpenClaw would log the arguments, and they may be a refused secret.
        const isError = !!(reply.failure || reply.is_error);
        const text = isError ? `Not done. ${reply.failure ?? reply.text}` : reply.text;
        return { content: [{ type: "text", text }], details: {}, isError };
      },
    });
    host.api.registerTool(forCaller, { name });
  }
}

function registerCommand(host) {
  host.api.registerCommand({
    name: "gitmem",
    description: "Memory: status, approve, decline, why, rollback, restore",
    acceptsArgs: true,
    requireAuth: true,
    requiredScopes: ["operator.admin"], // requireAuth alone admits every allowed sender
    async handler(ctx) {
      const caller = {
        is_owner: ctx.senderIsOwner === true || !!ctx.gatewayClientScopes?.includes("operator.admin"),
        sender: `${ctx.channel}:${ctx.senderId ?? "operator"}`,
      };
      const tool = caller.is_owner ? await writeTool(host, ctx) : undefined;
      const asked = { ...caller, args: ctx.args, can_write: !!tool };
      const reply = await host.send("command", ctx, asked, WORK_WAIT_MS);
      if (reply.failure) return { text: `gitmem: ${reply.failure}` };
      if (reply.handover) {
        const problem = await write(tool, rootOf(host.workspace(ctx)), reply.handover);
        const end = await host.send("handed", ctx, { ...caller, pending: reply.pending }, WORK_WAIT_MS);
        if (!end.is_committed) {
          const cause = problem ?? end.failure ?? "The file changed meanwhile.";
          return { text: `gitmem: The change was not recorded. ${cause} See /gitmem status.` };
        }
      }
      return { text: fenced(reply.text) };
    },
  });
}

/** OpenClaw's own write tool, which keeps its trust in MEMORY.md. Not every release has it. */
async function writeTool(host, ctx) {
  if (!/^\s*(approve|rollback|restore)\b/i.test(ctx.args ?? "")) return undefined;
  try {
    const { createOpenClawCodingTools } = await import("openclaw/plugin-sdk/agent-harness");
    const { config, agentId, sessionKey, sessionId } = ctx;
    const workspaceDir = host.workspace(ctx);
    const options = { config, agentId, sessionKey, sessionId, workspaceDir, senderIsOwner: true };
    return createOpenClawCodingTools(options).find((tool) => tool.name === "write");
  } catch (error) {
    host.warn(`OpenClaw's write tool is not available: ${error}`);
    return undefined;
  }
}

/** Returns what went wrong, if anything did. */
async function write(tool, root, files) {
  try {
    for (const { path, content, replaces } of files) {
      const file = join(root, path);
      const now = createHash("sha256").update(existsSync(file) ? readFileSync(file) : "");
      if (now.digest("hex") !== replaces) return `${path} changed meanwhile.`;
      await tool.execute(`gitmem-${Date.now()}`, { path: file, content });
    }
  } catch (error) {
    return `OpenClaw's write tool failed: ${error.message}`;
  }
  return undefined;
}

/** So that columns line up, and no note is read as Markdown. */
function fenced(text) {
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `${fence}\n${text}\n${fence}`;
}
