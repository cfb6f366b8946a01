/** Where the user's store is, and whether they want anything written to it. */

import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";

const SWITCHES = ["HOOKTRAIL_DISABLE", "HOOKTRAIL_INTERNAL"];
// Only a first look: hooktrail reads the config properly when it takes an event in.
const OPEN_GATE = /^\s*["']?(capture_events|captureEvents)["']?\s*=\s*true\b/m;

/** The spool's folder, or `undefined` while capture is off. */
export function openSpool(): string | undefined {
  if (SWITCHES.some(isSet)) return undefined;
  const own = process.env["HOOKTRAIL_HOME"];
  const folder = (variable: string, usual: string): string =>
    own ? resolve(own) : join(platformFolder(variable, usual), "hooktrail");
  const config = join(folder("XDG_CONFIG_HOME", ".config"), "config.toml");
  if (!existsSync(config) || !OPEN_GATE.test(readFileSync(config, "utf8"))) return undefined;
  return join(folder("XDG_DATA_HOME", ".local/share"), "inbox", "spool");
}

function isSet(name: string): boolean {
  return !["", "0", "false"].includes((process.env[name] ?? "").trim().toLowerCase());
}

function platformFolder(variable: string, usual: string): string {
  if (process.platform === "win32") return process.env["APPDATA"] || join(homedir(), "AppData", "Roaming");
  const given = process.env[variable];
  return given && isAbsolute(given) ? given : join(homedir(), usual);
}
