// specroute's plugin for opencode. It hands each event to `specroute hook`, in the JSON of Claude Code's hooks.
import { spawn } from "node:child_process";

const PROGRAMS = [process.env.SPECROUTE_PROGRAM, /* installed */ "specroute"].filter(Boolean);
const TOOLS = new Set(["edit", "multiedit", "write", "patch", "apply_patch", "bash", "read"]);
const MILLISECONDS = 30_000;

// Any failure of the hook is no answer, so that it never holds the agent up.
function ask(call, [program, ...others] = PROGRAMS) {
  return new Promise((resolve) => {
    // The timer of spawn's own `timeout` outlives a program that is missing, and keeps the process alive.
    const signal = AbortSignal.timeout(MILLISECONDS);
    const child = spawn(program, ["hook"], { stdio: ["pipe", "pipe", "ignore"], signal });
    const chunks = [];
    child.stdout.on("data", (chunk) => chunks.push(chunk));
    child.on("error", () => resolve(others.length && !child.pid ? ask(call, others).then(JSON.stringify) : "{}"));
    child.on("close", () => child.pid && resolve(Buffer.concat(chunks).toString()));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(call));
  })
    .then(JSON.parse)
    .catch(() => ({}));
}

export const Specroute = async ({ client, directory }) => {
  const parents = new Map();
  const latestMessages = new Map();
  const interrupted = new Set();
  const rootOf = (session) => (parents.has(session) ? rootOf(parents.get(session)) : session);

  async function hook(event, session, fields) {
    const call = { client: "opencode", hook_event_name: event, session_id: rootOf(session), cwd: directory };
    const answer = await ask({ ...call, ...fields });
    if (answer.systemMessage) {
      const body = { title: "specroute", message: answer.systemMessage, variant: "warning", duration: 20_000 };
      client.tui.showToast({ body }).catch(() => {});
    }
    return answer;
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (parents.has(sessionID)) return; // A subagent's prompt is not the user speaking.
      latestMessages.set(sessionID, message);
      interrupted.delete(sessionID);
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      await hook("UserPromptSubmit", sessionID, { prompt: typed.map((part) => part.text).join("\n") });
    },

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (!TOOLS.has(tool) || tool === "read") return;
      const fields = { tool_name: tool, tool_use_id: callID, tool_input: args };
      const { hookSpecificOutput: answer } = await hook("PreToolUse", sessionID, fields);
      if (answer?.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason);
    },

    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      if (!TOOLS.has(tool) || !result) return;
      const fields = { tool_name: tool, tool_use_id: callID, tool_input: args, tool_response: result.output };
      const { hookSpecificOutput: answer } = await hook("PostToolUse", sessionID, fields);
      if (answer?.additionalContext) result.output += `\n\n${answer.additionalContext}`;
    },

    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) {
        parents.set(properties.info.id, properties.info.parentID);
      }
      if (type === "session.error") interrupted.add(properties.sessionID);
      if (type !== "session.idle" || parents.has(properties.sessionID)) return;
      // opencode cannot hold a stop back, so the agent is sent back with a message of its own.
      const mustStayStopped = interrupted.has(properties.sessionID);
      const { decision, reason } = await hook("Stop", properties.sessionID, { stop_hook_active: mustStayStopped });
      if (decision !== "block") return;
      const { agent, model } = latestMessages.get(properties.sessionID) ?? {};
      const body = { agent, model, parts: [{ type: "text", text: reason }] };
      await client.session.promptAsync({ path: { id: properties.sessionID }, body }).catch(() => {});
    },
  };
};
