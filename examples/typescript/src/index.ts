/** Records what an agent does into the user's hooktrail store. Nothing here throws or prints. */

import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";

import type { Draft, KnownEvent, UnknownEvent } from "./envelope.js";
import { openSpool } from "./store.js";

export type * from "./envelope.js";

/** What came of a call. It is `off` when the user has not turned capture on. */
export type Receipt = { status: "done" | "off" } | { status: "failed"; error: unknown };

/** Puts an event in the spool, with `id`, `ts` and `cwd` filled in. hooktrail checks and redacts it at its next flush. */
export function record(event: KnownEvent): Receipt {
  return spool(event);
}

/** Like {@link record}, for a kind of your own. It is stored, but adds nothing to a note. */
export function recordCustom(event: UnknownEvent): Receipt {
  return spool(event);
}

/** Runs `hooktrail flush`, which turns the spool into notes. Without the binary, the events wait there. */
export async function flush(options?: { binary?: string; timeoutMs?: number }): Promise<Receipt> {
  try {
    if (openSpool() === undefined) return { status: "off" };
    const limits = { timeout: options?.timeoutMs ?? 30_000, windowsHide: true };
    await promisify(execFile)(options?.binary ?? "hooktrail", ["flush"], limits);
    return { status: "done" };
  } catch (error) {
    return { status: "failed", error };
  }
}

function spool(event: Draft): Receipt {
  try {
    const folder = openSpool();
    if (folder === undefined) return { status: "off" };
    const micros = tick();
    const id = timeOrderedId(micros);
    const filled = { ...event, id: event.id ?? id, ts: event.ts ?? rfc3339(micros), cwd: event.cwd ?? process.cwd() };
    publish(folder, id, wellFormed(JSON.stringify(filled)));
    return { status: "done" };
  } catch (error) {
    return { status: "failed", error };
  }
}

function publish(folder: string, name: string, json: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const temporary = join(folder, `.${name}.tmp`);
  try {
    writeFileSync(temporary, json, { mode: 0o600, flag: "wx" });
    renameSync(temporary, join(folder, `${name}.json`));
  } finally {
    rmSync(temporary, { force: true });
  }
}

/** Cutting a string can leave half of a surrogate pair, which is not Unicode. */
function wellFormed(json: string): string {
  return json.replace(/\\\\|\\ud[89a-f][0-9a-f]{2}/g, (escape) => (escape === "\\\\" ? escape : "\ufffd"));
}

let lastMicros = 0;

/** The time in microseconds. It never repeats, because time is what orders a session's events. */
function tick(): number {
  lastMicros = Math.max(lastMicros + 1, Date.now() * 1000);
  return lastMicros;
}

function rfc3339(micros: number): string {
  return new Date(Math.floor(micros / 1000)).toISOString().replace("Z", `${String(micros % 1000).padStart(3, "0")}Z`);
}

/** A version 7 UUID. */
function timeOrderedId(micros: number): string {
  const millis = Math.floor(micros / 1000).toString(16).padStart(12, "0");
  const within = (micros % 1000).toString(16).padStart(3, "0");
  return `${millis.slice(0, 8)}-${millis.slice(8)}-7${within}${randomUUID().slice(18)}`;
}
