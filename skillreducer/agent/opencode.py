"""Trigger tests in a real harness: OpenCode, with an empty home and only its skill and read tools."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from skillreducer.agent.installing import installed, write_files
from skillreducer.errors import SkillError, UsageError
from skillreducer.models.endpoint import find_endpoint
from skillreducer.skill.skill import Skill

SECONDS = 300
STEPS = 4

_PACKAGES = {"anthropic": "@ai-sdk/anthropic", "openai": "@ai-sdk/openai-compatible"}
_DISABLED = (
    "AUTOUPDATE",
    "CLAUDE_CODE",
    "DEFAULT_PLUGINS",
    "EXTERNAL_SKILLS",
    "LSP_DOWNLOAD",
    "MODELS_FETCH",
    "PROJECT_CONFIG",
)
# OpenCode downloads its plugin library into a config folder unless these say that it is there already.
_HOME = {
    ".config/opencode/node_modules/.keep": b"",
    ".config/opencode/package-lock.json": b'{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}',
}


class HarnessError(SkillError):
    """OpenCode did not finish a request."""


@dataclass
class HarnessRun:
    loaded: list[str] = field(default_factory=list)
    files_read: list[str] = field(default_factory=list)  # as NAME/PATH


class _State(msgspec.Struct):
    status: str = ""
    input: dict[str, Any] = {}


class _Part(msgspec.Struct):
    tool: str = ""
    state: _State = msgspec.field(default_factory=_State)


class _Event(msgspec.Struct):
    type: str
    part: _Part = msgspec.field(default_factory=_Part)
    error: Any = None


class OpenCode:
    """The `opencode` on the PATH, talking to the model that a SPEC names."""

    def __init__(self, spec: str) -> None:
        endpoint = find_endpoint(spec)
        if endpoint is None:
            raise UsageError("OpenCode calls the model itself, so it needs an anthropic: or openai: model")
        program = shutil.which("opencode")
        if program is None or shutil.which("rg") is None:
            raise UsageError("this needs OpenCode (`npm install -g opencode-ai`) and ripgrep on the PATH")
        self._program = program
        self._endpoint = endpoint

    def run(self, skills: Sequence[Skill], request: str) -> HarnessRun:
        """Install the skills in a new project, send the request as a user would, and see what is opened."""
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            home, project = Path(scratch).resolve() / "home", Path(scratch).resolve() / "project"
            write_files(home, _HOME)
            write_files(project / "skills", installed(skills))
            project.mkdir(exist_ok=True)
            try:
                done = subprocess.run(
                    [self._program, "run", "--format", "json", "--title", "trigger test"],
                    input=request.encode(errors="replace"),
                    cwd=project,
                    env=self._environment(home, project),
                    capture_output=True,
                    timeout=SECONDS,
                )
            except subprocess.TimeoutExpired:
                raise HarnessError(f"OpenCode did not finish in {SECONDS} s") from None
        events = _events(done.stdout)
        errors = [event.error for event in events if event.type == "error"]
        if errors or done.returncode or not events:
            detail = str(errors[0]) if errors else done.stderr.decode(errors="replace").strip()
            detail = self._endpoint.without_key(detail)[:300] or "it printed nothing"
            raise HarnessError(f"OpenCode failed: {detail}")
        run = HarnessRun()
        for part in (event.part for event in events if event.part.state.status == "completed"):
            if part.tool == "skill":
                run.loaded.append(str(part.state.input.get("name")))
            elif part.tool == "read":
                path = project / str(part.state.input.get("filePath"))
                run.files_read.append(Path(os.path.relpath(path, project / "skills")).as_posix())
        return run

    def _environment(self, home: Path, project: Path) -> dict[str, str]:
        endpoint = self._endpoint
        custom_key = endpoint.key and not endpoint.official
        provider = {
            "npm": "@ai-sdk/openai"
            if endpoint.official and endpoint.api == "openai"
            else _PACKAGES[endpoint.api],
            "options": {
                "baseURL": endpoint.base_url + ("/v1" if endpoint.api == "anthropic" else ""),
                "apiKey": endpoint.key or "none",
                # Its Anthropic client sends only x-api-key, which a compatible server may not take.
                "headers": {"authorization": f"Bearer {endpoint.key}"} if custom_key else {},
            },
            "models": {"model": {"id": endpoint.model, "limit": {"context": 128_000, "output": 4096}}},
        }
        config = {
            "model": "chosen/model",
            "small_model": "chosen/model",
            "enabled_providers": ["chosen"],
            "provider": {"chosen": provider},
            "share": "disabled",
            "snapshot": False,
            "skills": {"paths": [str(project / "skills")]},
            "permission": {"*": "deny", "skill": "allow", "read": "allow", "external_directory": "deny"},
            "agent": {"build": {"steps": STEPS}},
        }
        return {
            "PATH": os.environ.get("PATH", ""),
            "HOME": str(home),
            "TMPDIR": str(home),
            "OPENCODE_CONFIG_CONTENT": msgspec.json.encode(config).decode(),
            **{f"OPENCODE_DISABLE_{name}": "1" for name in _DISABLED},
        }


def _events(output: bytes) -> list[_Event]:
    try:
        return [
            msgspec.json.decode(line, type=_Event) for line in output.splitlines() if line.startswith(b"{")
        ]
    except msgspec.DecodeError as error:
        raise HarnessError(f"OpenCode's output is not in the expected form: {error}") from error
