// specroute's plugin for routing in Claude Code. Before each request it asks `specroute hook` which model and
// effort should answer. Claude Code makes the request itself, so no credential passes through specroute.
const PROGRAM = /* installed */ "specroute";
const MILLISECONDS = 20_000;

// Any failure is no answer, and the request then goes out as Claude Code meant it.
async function ask($, mayChoose) {
  try {
    const messages = mayChoose ? await $.session.messages({ as: "api" }) : null;
    const stdin = JSON.stringify({ hook_event_name: "TurnStep", session_id: await $.session.id(), messages });
    const { stdout } = await $.process.run([PROGRAM, "hook"], { stdin, timeoutMs: MILLISECONDS });
    return JSON.parse(stdout);
  } catch {
    return {};
  }
}

export function register(on) {
  let firstModel;

  on("turn.step", async function* ($, step, next) {
    // A model with another name belongs to a gateway or a cloud, which may not serve the names that we would send.
    if (step.agentId || !step.model.startsWith("claude-")) return yield* next(step);
    // Another model than the first is the user's choice with /model, or Claude Code's way round an outage.
    firstModel ??= step.model;
    const { target, systemMessage } = await ask($, step.model === firstModel);
    if (systemMessage) $.ui.log(systemMessage);
    return yield* next({ ...step, ...target });
  });
}
