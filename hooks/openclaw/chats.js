// What OpenClaw knows of a chat: who speaks, whether it is a group, and how to write to it.

const KEPT = 1000;

// OpenClaw registers a plugin more than once, so what one hook leaves for another lives here.
export const shared = (globalThis[Symbol.for("gitmem.plugin.3")] ??= {
  turns: new Map(), // run, and session: its latest turn
  confirmed: new Map(), // the senders whom OpenClaw has taken for the owner
  writes: new Map(), // tool call: the event to send after it
  ownCalls: new Set(), // the tool calls that the plugin makes for the owner
  workspaces: new Map(), // workspace: what the owner should know, and what they were told
  logged: new Map(),
});

export function keep(map, key, value) {
  map.delete(key);
  map.set(key, value);
  if (map.size > KEPT) map.delete(map.keys().next().value);
  return value;
}

export const senderOf = ({ channel, senderId }) => `${channel}:${senderId ?? "operator"}`;

export function ownersOf(api) {
  return (api.config?.commands?.ownerAllowFrom ?? []).map(String).filter((name) => name !== "*");
}

/** Prompt hooks carry no owner flag, but tool calls and commands do. */
export function confirmOwner(api, who) {
  if (who.senderId) keep(shared.confirmed, `${ownersOf(api)} ${senderOf(who)}`, true);
}

/** Null where nobody spoke, where OpenClaw names no owner, and for the gateway's own user. */
export function speakerOf(api, ctx) {
  if (!ctx.senderId || (ctx.trigger ?? "user") !== "user") return null;
  const owners = ownersOf(api);
  const isListed = [String(ctx.senderId), senderOf(ctx)].some((name) => owners.includes(name));
  if (isListed || shared.confirmed.has(`${owners} ${senderOf(ctx)}`)) return "owner";
  return owners.length === 0 || ctx.channel === "webchat" ? null : "guest";
}

/** `chat` and `route` for gitmem, from the context of a turn or of a command. */
export function describe(api, ctx) {
  const entry = entryOf(api, ctx);
  // A sub-agent, or a session that another has written to, works for that other chat.
  const parent = shared.turns.get(ctx.inputProvenance?.sourceSessionKey ?? entry.spawnedBy);
  if (parent && !ctx.senderId) return { chat: { ...parent.chat }, parent };
  // Several chats can share a session, whose entry describes the one that spoke last.
  const route = entry.delivery?.context ?? entry.deliveryContext;
  const here = ctx.chatId ?? ctx.to;
  const isHere = route?.channel === ctx.channel && endsIn(route?.to, here);
  const origin = (isHere && (entry.delivery?.origin ?? entry.origin)) || {};
  const isSendersOwn = !ctx.senderId || endsIn(ctx.chatId ?? ctx.from, ctx.senderId);
  const isGroup = origin.chatType
    ? origin.chatType !== "direct"
    : ctx.sessionKey === "global" && !isSendersOwn;
  const name = (isGroup && entry.subject) || origin.label?.replace(/ id:\S+$/, "");
  return {
    chat: { speaker: speakerOf(api, ctx), is_group: isGroup, name, channel: ctx.channel, id: here },
    route: origin.chatType === "direct" ? route : undefined,
  };
}

const endsIn = (address, id) => !!id && `:${address}`.endsWith(`:${id}`);

function entryOf(api, { agentId, sessionKey }) {
  try {
    return api.runtime.agent.session.getSessionEntry({ agentId, sessionKey }) ?? {};
  } catch {
    return {}; // not every release has the call; the session's key then says what it can
  }
}

/** A flush runs under a key of its own, but on the messages of the chat that it flushes. */
export function flushedTurn(messages) {
  const marks = new Set((messages ?? []).map(markOf));
  return [...shared.turns.values()].findLast((turn) => turn.lastMark && marks.has(turn.lastMark));
}

export function markOf(message) {
  return message?.timestamp && `${message.role} ${message.timestamp} ${message.responseId ?? ""}`;
}
