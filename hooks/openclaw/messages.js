// gitmem's text and buttons as OpenClaw's messages.

export const NAMESPACE = "gitmem";
const MAIN = "main";
const MOST_BYTES = 52; // Telegram takes 64, of which OpenClaw needs 12
const USUAL_CHARS = 4000;

/** So that no note is read as Markdown. */
export function fenced(text) {
  const fence = fenceFor(text);
  return `${fence}\n${text}\n${fence}`;
}

const fenceFor = (text) => "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);

/** A press does not say which agent's message it was on, so the button does. */
export function withButtons(payload, rows, { agentId = MAIN }) {
  const valueOf = (data) => `${NAMESPACE}:${data}${agentId === MAIN ? "" : `@${agentId}`}`;
  const button = ({ label, data }) => ({ label, action: { type: "callback", value: valueOf(data) } });
  const blocks = (rows ?? [])
    .filter((row) => row.every(({ data }) => Buffer.byteLength(valueOf(data)) <= MOST_BYTES))
    .map((row) => ({ type: "buttons", buttons: row.map(button) }));
  if (!blocks.length) return payload;
  const own = payload.presentation;
  return { ...payload, presentation: { ...own, blocks: [...(own?.blocks ?? []), ...blocks] } };
}

export function pressed(payload) {
  const [data, agentId = MAIN] = payload.split("@");
  return { data, agentId };
}

/** OpenClaw splits a reply that is too long for its channel, but not what goes to the adapter. */
export async function sendTo(api, { channel, ...address }, text, buttons, ctx) {
  const adapter = await api.runtime.channel.outbound.loadAdapter(channel);
  const room = (adapter.textChunkLimit ?? USUAL_CHARS) - 2 * (fenceFor(text).length + 1);
  const pieces = split(text, Math.max(room, 100));
  for (const [index, piece] of pieces.entries()) {
    const payload = withButtons({ text: fenced(piece) }, index === pieces.length - 1 ? buttons : [], ctx);
    const message = { cfg: api.config, ...address, text: payload.text };
    await (payload.presentation && adapter.sendPayload
      ? adapter.sendPayload({ ...message, payload })
      : adapter.sendText(message));
  }
}

/** At the ends of lines, where that can be. */
function split(text, most) {
  const pieces = [];
  let rest = text;
  while (rest.length > most) {
    const lineEnd = rest.lastIndexOf("\n", most);
    const end = lineEnd > 0 ? lineEnd : most - (rest.codePointAt(most - 1) > 0xffff ? 1 : 0);
    pieces.push(rest.slice(0, end));
    rest = rest.slice(end).replace(/^\n+/, "");
  }
  return rest ? [...pieces, rest] : pieces;
}
