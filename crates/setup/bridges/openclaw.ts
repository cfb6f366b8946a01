import { safely, send, type Reply, type Scope } from "./bridge.ts";

// As much of OpenClaw's types as is read here.
interface Context {
  runId?: string;
  sessionId?: string;
  sessionKey?: string;
  workspaceDir?: string;
  modelId?: string;
  trigger?: string;
  senderId?: string;
  inputProvenance?: { kind: string };
}
interface Events {
  before_prompt_build: { prompt: string; currentUserMessage?: string; messages: unknown[] };
  before_tool_call: object;
  after_tool_call: object;
  after_compaction: object;
  agent_end: { messages: unknown[]; success: boolean; error?: string };
  session_end: { reason?: string };
}
interface Api {
  logger: { warn(message: string): void };
  on<Name extends keyof Events>(name: Name, handler: (event: Events[Name], context: Context) => unknown): void;
}

const MAX_SESSIONS = 1000;
/** Runs that OpenClaw makes for its own upkeep, all day long. */
const UPKEEP = new Set(["heartbeat", "memory"]);

/** The sessions by id. A tool's context names no folder, so each keeps that of its last prompt. */
const sessions = new Map<string, { scope: Scope; briefing: Promise<Reply> }>();

/**
 * A briefing tells of other sessions, so it goes only to the main chat and to sessions that the owner opens by hand.
 * Any other kind may answer to strangers: a subagent or a scheduled job reports to whichever chat asked for it.
 */
function isPrivate({ sessionKey = "", senderId }: Context): boolean {
  const name = /^agent:[^:]+:((?:explicit:|dashboard:)?[^:]+)$/.exec(sessionKey)?.[1];
  return name === "main" || (name !== undefined && !senderId);
}

/** Passes on an event, unless it is of another run than the session's last prompt. */
async function tell(name: string, { sessionId = "", runId }: Context, event: object): Promise<void> {
  const scope = sessions.get(sessionId)?.scope;
  if (scope && (!runId || runId === scope.turn_id)) await send("openclaw", name, scope, event);
}

export default {
  id: "hooktrail",
  name: "hooktrail",
  register(api: Api): void {
    const on: Api["on"] = (name, handler) => api.on(name, safely(handler));

    on("before_prompt_build", async ({ prompt, currentUserMessage, messages }, context) => {
      const { sessionId, runId, workspaceDir, modelId, trigger = "" } = context;
      if (!sessionId || UPKEEP.has(trigger)) return undefined;
      const scope = { session_id: sessionId, turn_id: runId, cwd: workspaceDir };
      const known = sessions.get(sessionId)?.briefing;
      const briefing =
        known ?? send("openclaw", "SessionStart", scope, { resumed: messages.length > 0, model: modelId });
      sessions.delete(sessionId);
      sessions.set(sessionId, { scope, briefing });
      if (sessions.size > MAX_SESSIONS) sessions.delete(sessions.keys().next().value!);
      // What another session or OpenClaw itself sends is no prompt.
      if ((context.inputProvenance?.kind ?? "external_user") === "external_user") {
        void send("openclaw", "UserPromptSubmit", scope, { prompt: currentUserMessage ?? prompt });
      }

      const reply = await briefing;
      if (reply.warning && !known) api.logger.warn(reply.warning);
      return reply.context && isPrivate(context) ? { appendSystemContext: reply.context } : undefined;
    });

    // Not awaited, since a time-out here would block the tool.
    on("before_tool_call", (event, context) => void safely(tell)("before_tool_call", context, event));
    on("after_tool_call", (event, context) => tell("after_tool_call", context, event));

    on("after_compaction", (_, { sessionId = "" }) => {
      const session = sessions.get(sessionId);
      if (session) session.briefing = send("openclaw", "after_compaction", session.scope, {});
    });

    on("agent_end", ({ messages, success, error }, context) =>
      tell("agent_end", context, { success, error, lastMessage: messages.at(-1) }),
    );

    on("session_end", async ({ reason }, context) => {
      await tell("session_end", context, { reason });
      sessions.delete(context.sessionId ?? "");
    });
  },
};
