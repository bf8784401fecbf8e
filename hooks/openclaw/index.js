// gitmem's OpenClaw plugin. It passes events on, and gitmem/hosts/openclaw/hook.py decides.

import { readFileSync } from "node:fs";

import { TURN_WAIT_MS, WORK_WAIT_MS, command, rootOf, send } from "./bridge.js";
import { confirmOwner, describe, flushedTurn, keep, markOf, ownersOf, senderOf, shared } from "./chats.js";
import { registerCommand, trustAnew } from "./command.js";
import { fenced, sendTo, withButtons } from "./messages.js";

const TOOLS = JSON.parse(readFileSync(new URL("./tools.json", import.meta.url), "utf8"));
const WRITING_TOOLS = ["write", "edit", "apply_patch"];
const LOCAL_TOOLS = new Set(["read", "memory_search", "memory_get", "session_status"]);
const SHELL_FIELDS = ["command", "cmd", "code", "data", "chars"];
// For when gitmem cannot be asked. `MAY_BE_GUARDED` in its guard.py has the same.
const MAY_BE_GUARDED =
  /(^|[/ ])((MEMORY|AGENTS|SOUL|USER|IDENTITY|TOOLS|HEARTBEAT|BOOT|BOOTSTRAP|PRINCIPLES|CLAUDE)\.md|(\.gitmem|skills|workshop-skills|\.claude)\/)/;
// OpenClaw wraps outside text so. A channel's topic comes with every message, and is left aside.
const OUTSIDE_MARK = /<<<EXTERNAL_UNTRUSTED_CONTENT[^>]*>>>(?!\s*Source: Channel metadata)/;
const PROMPT_CHARS = 20_000;
const { turns, writes, ownCalls, workspaces, logged } = shared;

export default {
  id: "gitmem",
  name: "gitmem",
  register(api) {
    const host = new Host(api);
    registerTurns(host);
    registerNews(host);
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
    const known = ctx.workspaceDir ?? turnOf(ctx)?.workspace;
    const agent = ctx.agentId ?? ctx.sessionKey?.split(":")[1];
    return ownWorkspace(known) ?? this.api.runtime.agent.resolveAgentWorkspaceDir(this.api.config, agent);
  }

  stateOf(ctx) {
    const workspace = this.workspace(ctx);
    return workspaces.get(workspace) ?? keep(workspaces, workspace, { withheld: [], told: [], unsent: [] });
  }

  async send(event, ctx, more = {}, waitMs = undefined) {
    const turn = "is_owner" in more ? undefined : turnOf(ctx);
    const session = turn?.session ?? ctx.sessionKey;
    if (!session) return { failure: "OpenClaw named no session." };
    const known = { trigger: ctx.trigger ?? turn?.trigger, chat: turn?.chat ?? {}, sender: turn?.sender };
    Object.assign(known, { agent: ctx.agentId ?? turn?.agentId, reports_tools: turn?.reportsTools, cwd: turn?.cwd });
    const place = { workspace: this.workspace(ctx), session, owners: ownersOf(this.api).join() };
    const reply = await send({ event, ...place, ...known, ...more }, waitMs);
    if (reply.failure) this.warn(reply.failure);
    return reply;
  }
}

/** When OpenClaw has its agent look after its skills, it names their folder as the workspace. */
const ownWorkspace = (folder) => (folder?.endsWith("/workshop-skills") ? undefined : folder);

/** By its run where a hook names one, since agents can share a key such as `global`. */
function turnOf({ runId, sessionKey, agentId }) {
  const turn = turns.get(runId) ?? turns.get(sessionKey);
  return agentId && turn?.agentId && agentId !== turn.agentId ? undefined : turn;
}

function registerTurns(host) {
  host.on("before_prompt_build", async (event, ctx) => {
    const { sessionKey: session, workspaceDir: workspace, agentId, trigger } = ctx;
    const turn = { session, workspace, agentId, trigger, cwd: ownWorkspace(workspace) ? undefined : workspace };
    if (ctx.runId?.startsWith("skill-workshop-review:")) return beginSkillReview(host, event, ctx, turn);
    if (ctx.trigger === "memory") {
      // A flush writes to a shared note, so it is shown nothing private.
      const flushed = flushedTurn(event.messages);
      const flush = { ...turn, session: flushed?.session ?? turn.session, chat: flushed?.chat };
      keep(turns, ctx.runId ?? ctx.sessionKey, flush);
      return undefined;
    }
    const { chat, route, parent } = describe(host.api, ctx);
    const isClaudeCli = ctx.modelProviderId === "claude-cli"; // it keeps each turn's context
    Object.assign(turn, { chat, runId: ctx.runId, sender: parent?.sender ?? senderOf(ctx) });
    turn.reportsTools = !isClaudeCli;
    for (const name of [ctx.sessionKey, ctx.runId]) if (name) keep(turns, name, turn);
    const prompt = String(event.currentUserMessage ?? event.prompt ?? "").slice(0, PROMPT_CHARS);
    const more = { prompt, conversation: ctx.sessionId, route, parent: parent?.key };
    Object.assign(more, { is_marked: OUTSIDE_MARK.test(event.prompt ?? ""), keeps_context: isClaudeCli });
    const reply = await host.send("prompt", ctx, more);
    turn.key = reply.key;
    // A heartbeat runs in the owner's session, but its reply may go to any chat.
    const isOwners = reply.failure ? chat.speaker === "owner" && !chat.is_group : reply.is_owners;
    turn.isOwners = isOwners && (ctx.trigger ?? "user") === "user";
    const state = host.stateOf(ctx);
    if (reply.is_owners) state.withheld = reply.withheld;
    if (reply.guard) state.guard = reply.guard;
    return reply.context ? { prependContext: reply.context } : undefined;
  });
  host.on("agent_end", async (event, ctx) => {
    const turn = turnOf(ctx) ?? {};
    if (ctx.trigger !== "memory") {
      turn.lastMark = markOf(lastAnswer(event));
      const reply = await host.send("turn-end", ctx, {}, WORK_WAIT_MS);
      turn.isForeign = reply.is_foreign;
    }
    // Nothing that is added to a reply reaches a chat that the agent writes to by its tool.
    const isOnlyWay = turn.isOwners && (turn.hasSentByTool || repliesByTool(host.api));
    if (isOnlyWay) turn.isOwners = false;
    if (!turn.isOwners && !turn.wasTold) await pushNews(host, ctx, !!isOnlyWay);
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
    sessionKey ? { GITMEM_SESSION: turns.get(sessionKey)?.key ?? sessionKey, GITMEM_COMMAND: command[0] } : undefined,
  );
}

/** At a turn's end, OpenClaw lists its nested tool calls after that. */
const lastAnswer = ({ messages }) => messages?.findLast(({ role }) => role === "assistant");

/** After a long turn, OpenClaw has the agent make skills of it. That is a sub-agent's work for that turn. */
async function beginSkillReview(host, event, ctx, turn) {
  const reviewed = flushedTurn([lastAnswer(event)]);
  const session = `agent:${ctx.sessionKey.split(":")[1]}:subagent:skill-review`;
  Object.assign(turn, { session, chat: reviewed?.chat, sender: reviewed?.sender, reportsTools: true });
  for (const name of [ctx.sessionKey, ctx.runId]) keep(turns, name, turn);
  // OpenClaw reports no end of it, so its turn is open only while a command runs.
  turn.open = () => host.send("prompt", ctx, { is_marked: reviewed?.isForeign !== false });
  turn.key = (await turn.open()).key;
  await host.send("turn-end", ctx);
}

const repliesByTool = (api) => api.config?.messages?.visibleReplies === "message_tool";

/** The owner is told here, once, whatever the model chooses to say. */
function registerNews(host) {
  host.on("reply_payload_sending", async ({ payload, kind, sessionKey, runId }, given) => {
    const ctx = { sessionKey: sessionKey ?? given.sessionKey, runId: runId ?? given.runId };
    const turn = turnOf(ctx);
    if (kind !== "final" || !payload?.text || !turn?.isOwners || repliesByTool(host.api)) return undefined;
    // Another reply in this session may be to someone else.
    if (turn.runId && turn.runId !== ctx.runId) return undefined;
    Object.assign(turn, { isOwners: false, wasTold: true });
    // This waits in line behind the hooks that OpenClaw does not wait for.
    const news = host.send("news", ctx, {}, WORK_WAIT_MS);
    const state = host.stateOf(ctx);
    const arrival = news.then((reply) => {
      if (reply.text) state.unsent.push(reply.text);
      state.withheld = reply.withheld ?? state.withheld;
      turn.buttons = reply.buttons;
    });
    await Promise.race([arrival, new Promise((done) => setTimeout(done, TURN_WAIT_MS).unref())]);
    const fresh = state.withheld.filter((text) => !state.told.includes(text));
    state.told = state.withheld;
    const parts = [...state.unsent.splice(0).map(fenced), ...fresh.map((line) => `gitmem: ${line}`)];
    const text = [payload.text, ...parts].join("\n\n");
    return parts.length ? { payload: withButtons({ ...payload, text }, turn.buttons, turn) } : undefined;
  });
}

/** After anyone else's turn, what is urgent goes to the chat where the owner last wrote. */
async function pushNews(host, ctx, isOnlyWay) {
  const { text, route, buttons } = await host.send("urgent", ctx, { is_only_way: isOnlyWay }, WORK_WAIT_MS);
  if (!text) return;
  try {
    await sendTo(host.api, route, text, buttons, ctx);
  } catch (error) {
    host.warn(`The owner could not be written to, and is told with the next reply: ${error}`);
    host.stateOf(ctx).unsent.push(text);
  }
}

function registerWrites(host) {
  host.on("before_tool_call", async (event, ctx) => {
    if (ownCalls.has(event.toolCallId ?? ctx.toolCallId)) return undefined;
    correctSpeaker(host, ctx);
    if (!WRITING_TOOLS.includes(event.toolName)) return beforeOtherTool(host, event, ctx);
    const named = [event.params?.path, event.params?.file_path, ...(event.derivedPaths ?? [])];
    const paths = named.filter((path) => typeof path === "string");
    const call = { paths, tool: event.toolName, arguments: event.params };
    let reply = await host.send("before-write", ctx, call);
    if (reply.rewrite?.length && (await trustAnew(host, ctx, reply.rewrite))) {
      reply = await host.send("before-write", ctx, { ...call, is_rewritten: true });
    }
    if (reply.is_down && mayBeGuarded(host, ctx, call)) {
      reply.refusal = `gitmem guards this file, and is not working. Tell the user: ${reply.failure}`;
    }
    if (reply.failure && reply.refusal) {
      host.stateOf(ctx).unsent.push(`gitmem refused a write to memory, since it is not working. ${reply.failure}`);
    }
    if (reply.refusal) return { block: true, blockReason: reply.refusal };
    // Without that record, someone else's edit could be laid to the tool.
    if (!reply.failure) keep(writes, callOf(event, ctx), { event: "after-write", ...call });
    return undefined;
  });
  host.on("after_tool_call", async (event, ctx) => {
    const { event: name, ...call } = writes.get(callOf(event, ctx)) ?? {};
    writes.delete(callOf(event, ctx));
    const isLocal = WRITING_TOOLS.includes(event.toolName) || LOCAL_TOOLS.has(event.toolName);
    if (!isLocal && OUTSIDE_MARK.test(textOf(event.result))) await host.send("tool-end", ctx, { is_marked: true });
    if (name && !(isLocal && event.error)) await host.send(name, ctx, call, WORK_WAIT_MS);
  });
}

const callOf = (event, ctx) => `${ctx.sessionKey} ${event.toolCallId ?? ctx.toolCallId}`;
const textOf = (result) => (result?.content ?? []).map?.((part) => part?.text ?? "").join("\n") ?? "";

/** gitmem judges whether the tool reads outside text. Of a long argument, it needs only a command. */
async function beforeOtherTool(host, event, ctx) {
  const { toolName: tool, params } = event;
  const turn = turnOf(ctx);
  if (tool === "message" && turn && (params?.action ?? "send") === "send") turn.hasSentByTool = true;
  if (LOCAL_TOOLS.has(tool) || tool.startsWith("gitmem_")) return undefined;
  const isNeeded = ([name, value]) => SHELL_FIELDS.includes(name) || String(value).length < 4000;
  const given = Object.fromEntries(Object.entries(params ?? {}).filter(isNeeded));
  await turn?.open?.();
  const reply = await host.send("tool-use", ctx, { tool, arguments: given });
  if (turn?.open) keep(writes, callOf(event, ctx), { event: "turn-end" });
  else if (reply.is_watched) keep(writes, callOf(event, ctx), { event: "tool-end" });
  return undefined;
}

/** The list of owners may spell a sender in a way that only OpenClaw can match. */
function correctSpeaker(host, ctx) {
  const [turn, { requester }] = [turnOf(ctx), ctx];
  if (requester?.senderIsOwner && requester.senderId && turn?.sender === senderOf(requester)) {
    confirmOwner(host.api, requester);
    turn.chat.speaker = "owner";
  }
}

/** A guard that cannot decide lets nothing through. */
function mayBeGuarded(host, ctx, { paths, tool, arguments: given }) {
  const patch = tool === "apply_patch" ? String(given?.input ?? given?.command ?? "") : "";
  const named = [...paths, ...patch.split("\n").filter((line) => line.trimStart().startsWith("*** "))];
  const isOn = rootOf(host.workspace(ctx)) && host.stateOf(ctx).guard !== "off";
  return isOn && named.some((path) => MAY_BE_GUARDED.test(path));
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
