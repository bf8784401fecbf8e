// The way from OpenClaw to `gitmem hook openclaw`: JSON in, JSON out, no shell, and never a throw.

import { execFile } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const TURN_WAIT_MS = 5_000; // OpenClaw blocks a tool whose hook takes 15 s
export const WORK_WAIT_MS = 25_000;
const KILL_MS = 120_000; // a call that nobody waits for any more may still finish its work

export const command = readCommand();

function readCommand() {
  try {
    return JSON.parse(readFileSync(new URL("./installed.json", import.meta.url), "utf8")).command;
  } catch {
    return ["gitmem"]; // copied in by hand
  }
}

/** The folder whose history covers this workspace, if there is one. */
export function rootOf(workspace) {
  const roots = workspace ? [workspace, join(workspace, "memory")] : [];
  return roots.find((root) => existsSync(join(root, ".gitmem")));
}

// OpenClaw does not wait for some hooks, so each session's calls are kept in order here.
// It may load this file more than once.
const queues = (globalThis[Symbol.for("gitmem.queues")] ??= new Map());

/** gitmem's reply to an event, or `{failure}`, within `waitMs`. */
export function send(event, waitMs = TURN_WAIT_MS) {
  const { session } = event;
  const earlier = queues.get(session);
  const reply = new Promise((resolve) => {
    let isOver = false;
    const finish = (answer, cause) => {
      if (isOver) return;
      isOver = true;
      clearTimeout(timer);
      if (cause) noteFailure(event, cause);
      resolve(cause ? { failure: cause, is_down: true } : answer);
    };
    const timer = setTimeout(() => finish(null, `It took over ${waitMs / 1000} s.`), waitMs);
    // A record of "before the write" that came after the write would be false.
    const start = () => (isOver && event.event === "before-write") || run(event, finish);
    Promise.resolve(earlier).then(start);
  });
  queues.set(session, reply);
  reply.then(() => queues.get(session) === reply && queues.delete(session));
  return reply;
}

function run(event, finish) {
  const [program, ...words] = command;
  const options = { cwd: event.workspace, timeout: KILL_MS, maxBuffer: 64 * 1024 * 1024 };
  const fail = (error) => finish(null, `${program} could not be run (${error.code ?? error.signal}).`);
  try {
    const child = execFile(program, [...words, "hook", "openclaw"], options, (error, output) => {
      if (error) return fail(error);
      try {
        finish({ ...JSON.parse(output) });
      } catch {
        finish(null, `${program} gave an answer that is not JSON.`);
      }
    });
    child.stdin.on("error", () => {}); // it ended early, and the callback says how
    child.stdin.end(JSON.stringify(event));
  } catch (error) {
    fail(error);
  }
}

/** Where `gitmem status` looks. gitmem records the failures that it lives to see. */
function noteFailure({ workspace, event }, cause) {
  try {
    const state = join(rootOf(workspace), ".gitmem/repo/.git/gitmem");
    writeFileSync(join(state, `hook-failed.openclaw.${event}`), cause, { mode: 0o600 });
  } catch {
    // There is no history to note it in. The caller logs the cause.
  }
}
