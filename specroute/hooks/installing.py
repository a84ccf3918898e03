"""Put the hook into a client's own settings, and take it out again. Everything else there stays as it is."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any

from plumbing.errors import SpecrouteError
from plumbing.files import DecodedText, FileError, read_file, replace_file
from specroute.hooks import settings
from specroute.hooks.json_editing import with_value
from specroute.hooks.places import project_folder

Settings = dict[str, Any]

_OUR_COMMAND = re.compile(r"""(?:PATH=.* )?(?:'.*[/\\]specroute(?:\.exe)?'|(?:\S*/)?specroute) (\w+)""")
_PLUGIN_OPENING = "// specroute's plugin"
_ROUTING_FILES = ("hooks/routing.js", "hooks/hooks.json", ".claude-plugin/plugin.json")
_ROUTING_MANIFEST = {
    "name": "specroute-routing",
    "description": "Chooses the model and effort of each request.",
}


def settings_path(client: str, for_project: bool) -> Path:
    home = Path.home()
    if for_project:
        folder = Path(project_folder(os.getcwd()), f".{client}")
    elif client == "opencode":
        folder = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "opencode")
    else:
        variable = "CLAUDE_CONFIG_DIR" if client == "claude" else "CODEX_HOME"
        folder = Path(os.environ.get(variable) or home / f".{client}").expanduser()
    return (
        folder
        / {"claude": "settings.json", "codex": "hooks.json", "opencode": "plugins/specroute.js"}[client]
    )


def install(client: str, for_project: bool) -> bool:
    """Say whether anything had to be changed."""
    path = settings_path(client, for_project)
    if client == "opencode":
        installed = json.dumps(str(settings.program()))
        text = settings.opencode_plugin().read_text("utf-8").replace("/* installed */", f"{installed},")
        return _our_plugin(path) != text and _write(path, DecodedText(text))
    wanted = settings.hook_settings(client, _command("hook", for_project))
    sets_status = client == "claude" and not has_own_status_line(for_project)

    def add(values: Settings) -> None:
        _set_hooks(values, wanted)
        if sets_status:
            earlier = values.get("statusLine") or {}
            values["statusLine"] = {**earlier, "type": "command", "command": _command("status", for_project)}

    return _edit_settings(path, add)


def uninstall(client: str, for_project: bool) -> bool:
    path = settings_path(client, for_project)
    if client == "opencode":
        if was_there := _our_plugin(path) is not None:
            path.unlink()
        return was_there

    def remove(values: Settings) -> None:
        _set_hooks(values, {})
        if _is_ours(values.get("statusLine"), "status"):
            del values["statusLine"]

    return _edit_settings(path, remove)


def routing_folder(for_project: bool) -> Path:
    """Claude Code loads a plugin that it finds among the skills."""
    return settings_path("claude", for_project).parent / "skills" / _ROUTING_MANIFEST["name"]


def install_routing(for_project: bool) -> None:
    folder = routing_folder(for_project)
    script = settings.routing_plugin().read_text("utf-8")
    script = script.replace('/* installed */ "specroute"', json.dumps(str(settings.program())))
    _our_plugin(folder / _ROUTING_FILES[0])
    texts = (script, json.dumps({"modules": ["./routing.js"]}), json.dumps(_ROUTING_MANIFEST))
    for name, text in zip(_ROUTING_FILES, texts, strict=True):
        _write(folder / name, DecodedText(text))


def uninstall_routing(for_project: bool) -> bool:
    folder = routing_folder(for_project)
    if was_there := _our_plugin(folder / _ROUTING_FILES[0]) is not None:
        shutil.rmtree(folder)
    return was_there


def has_own_status_line(for_project: bool) -> bool:
    """A project's status line would hide the one in the user's settings."""
    paths = {settings_path("claude", False), settings_path("claude", for_project)}
    lines = [_read_settings(path)[1].get("statusLine") for path in paths]
    return any(line and not _is_ours(line, "status") for line in lines)


def _read_settings(path: Path) -> tuple[DecodedText | None, Settings]:
    if not path.exists():
        return None, {}
    try:
        file = read_file(path)
        values = json.loads(file.text) if file.text.strip() else {}
    except (FileError, ValueError, RecursionError) as error:
        raise SpecrouteError(
            f"{path} is not valid JSON ({error}), so nothing was changed. Correct it first"
        ) from None
    hooks = values.get("hooks") or {} if isinstance(values, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(groups, list) for groups in hooks.values()):
        raise SpecrouteError(
            f'{path} must hold an object, with a list for each event under "hooks", so nothing was changed'
        )
    return file, values


def _edit_settings(path: Path, change: Callable[[Settings], None]) -> bool:
    file, values = _read_settings(path)
    change(changed := deepcopy(values))
    if changed == values:
        return False
    text = with_value(file.text if file and file.text.strip() else "{}\n", changed)
    return _write(path, (file if file and file.text else DecodedText(""))._replace(text=text), file)


def _write(path: Path, content: DecodedText, read_as: DecodedText | None = None) -> bool:
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, content.encode(), read_as=read_as)
    return True


def _command(word: str, for_project: bool) -> str:
    """A project's settings are shared, so there the program is looked for on each user's own PATH first."""
    if not for_project:
        return settings.command_line(word)
    return f'PATH="$PATH":{shlex.quote(str(settings.program().parent))} specroute {word}'


def _set_hooks(values: Settings, wanted: dict[str, list[Settings]]) -> None:
    """A group that is already right keeps its place, since Codex's trust in a hook goes by its place."""
    earlier = values.get("hooks") or {}
    hooks = {}
    for event in {**earlier, **wanted}:
        ours, groups = list(wanted.get(event, ())), []
        for group in earlier.get(event, ()):
            if group in ours:
                ours.remove(group)
                groups.append(group)
            elif (others := _without_ours(group)) is not None:
                groups.append(others)
        if groups or ours or earlier.get(event) == []:
            hooks[event] = groups + ours
    if hooks:
        values["hooks"] = hooks
    elif earlier:
        del values["hooks"]


def _without_ours(group: Any) -> Any:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    if not isinstance(hooks, list) or not hooks:
        return group
    others = [hook for hook in hooks if not _is_ours(hook, "hook")]
    return {**group, "hooks": others} if others else None


def _is_ours(entry: Any, word: str) -> bool:
    found = isinstance(entry, dict) and _OUR_COMMAND.fullmatch(str(entry.get("command")))
    return bool(found and found[1] == word)


def _our_plugin(path: Path) -> str | None:
    if not path.exists():
        return None
    if not (text := path.read_text("utf-8", errors="replace")).startswith(_PLUGIN_OPENING):
        raise SpecrouteError(
            f"{path} is not specroute's plugin, so it was left alone. Give it another name first"
        )
    return text
