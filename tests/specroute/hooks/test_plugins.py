import json
import os
import subprocess

from specroute.cli import main
from specroute.hooks.settings import hook_settings, program
from specroute.launching.status_line import status_line
from tests.support import needs
from tests.support.hooked import SKIP, TEST, TESTS

RED = f"FAIL {TEST}\n  ● adds prices\n\nTests:       1 failed, 1 passed, 2 total\n"

OPENCODE = """
import { writeFileSync } from "node:fs";
import { Specroute } from "./plugin.mjs";
const [directory, args, skipped] = JSON.parse(process.argv[2]);
const seen = { prompts: [], toasts: [] };
const client = {
  session: { promptAsync: async ({ body }) => seen.prompts.push(body.parts[0].text) },
  tui: { showToast: async ({ body }) => seen.toasts.push(body.message) },
};
const hooks = await Specroute({ client, directory });
const parts = [{ type: "text", text: "Make the tests pass." }];
await hooks["chat.message"]({ sessionID: "s" }, { message: {}, parts });
await hooks["tool.execute.before"]({ tool: "edit", sessionID: "s", callID: "c" }, { args })
  .catch((error) => (seen.refusal = error.message));
writeFileSync(args.filePath, skipped);
const event = { type: "session.idle", properties: { sessionID: "s" } };
for (const _ of [1, 2]) await hooks.event({ event });
console.log(JSON.stringify(seen));
"""


def _used(name, arguments, result):
    return [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": name, "input": arguments}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": result}]},
    ]


def _in_opencode(agent, home, tmp_path, program_name):
    main(["install", "opencode"])
    installed = (home / ".config/opencode/plugins/specroute.js").read_text()
    (tmp_path / "plugin.mjs").write_text(installed.replace(str(program()), program_name))
    (tmp_path / "opencode.mjs").write_text(OPENCODE)
    edit = {"filePath": str(agent.root / TEST), "oldString": SKIP[0], "newString": SKIP[1]}
    given = json.dumps([str(agent.root), edit, TESTS.replace(*SKIP)])
    command = [needs.program("node"), tmp_path / "opencode.mjs", given]
    environment = {**os.environ, "PATH": os.path.dirname(needs.program("git"))}
    return json.loads(subprocess.run(command, capture_output=True, check=True, env=environment).stdout)


def test_the_opencode_plugin_refuses_an_edit_and_sends_the_agent_back_once(agent, home, tmp_path):
    seen = _in_opencode(agent, home, tmp_path, str(program()))
    assert "I could not make this pass" in seen["refusal"]
    assert len(seen["prompts"]) == 1 and "still weakened" in seen["toasts"][-1]


def test_the_opencode_plugin_holds_nothing_up_when_the_program_is_gone(agent, home, tmp_path):
    assert _in_opencode(agent, home, tmp_path, "/no/such/program") == {"prompts": [], "toasts": []}


def test_the_marketplace_plugin_listens_to_what_install_does():
    (listed,) = json.loads((needs.ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]
    hooks = json.loads((needs.ROOT / listed["source"] / "hooks/hooks.json").read_text())["hooks"]
    command = hooks["Stop"][0]["hooks"][0]["command"]
    assert command.endswith(" specroute hook") and hooks == hook_settings("claude", command)


def test_routing_starts_cheap_moves_up_after_a_stall_and_tells_of_each_once(agent):
    messages = [{"role": "user", "content": f"Make {TEST} pass."}]
    first = agent.call("TurnStep", messages=messages)
    assert "haiku" in first["target"]["model"] and "your tests define" in first["systemMessage"]
    assert agent.call("TurnStep", messages=messages) == {"target": first["target"]}
    for attempt in "12":
        messages += _used(
            "Write", {"file_path": "src/cart.js", "content": f"export default {attempt};"}, "Done"
        )
        messages += _used("Bash", {"command": "npm test"}, RED)
    moved = agent.call("TurnStep", messages=messages)
    assert "opus" in moved["target"]["model"] and moved["target"]["effort"] == "medium"
    assert "moved up" in moved["systemMessage"] and "$" in moved["systemMessage"]
    shown = {"session_id": "s-1", "model": {"display_name": "Sonnet"}}
    assert "opus" in status_line(shown)
    assert "target" not in agent.call("TurnStep", messages=None) and "Sonnet" in status_line(shown)


def test_routing_is_an_option_of_install_for_claude_code_alone(home):
    folder = home / ".claude/skills/specroute-routing"
    assert main(["install", "codex", "--route"]) == 2 and not home.exists()
    assert main(["install", "claude"]) == 0 and not folder.exists()
    assert main(["install", "claude", "--route"]) == main(["install", "claude", "--route"]) == 0
    (module,) = json.loads((folder / "hooks/hooks.json").read_text())["modules"]
    assert str(program()) in (folder / "hooks" / module).read_text()
    assert main(["uninstall", "claude"]) == 0 and not folder.exists()
