"""Running git on a scratch repository: no prompt or hook, within limits of size and time."""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Event

from skillreducer.errors import SkillError, UsageError
from skillreducer.scrape.session import Busy

MAX_REPOSITORY_BYTES = 2 * 2**30
MAX_LISTING_BYTES = 128 * 2**20
MAX_SECONDS = 1800

_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.askPass=",
    "credential.interactive=false",
    "fetch.negotiationAlgorithm=noop",
    "fetch.unpackLimit=1",
    "fetch.uriProtocols=",
    "gc.auto=0",
    "http.followRedirects=false",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=120",
    "maintenance.auto=false",
)
_ENVIRONMENT = {
    "GCM_INTERACTIVE": "never",
    "GIT_ASKPASS": "",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
    "SSH_ASKPASS_REQUIRE": "never",
}
# The others, set inside a hook, would aim our commands at the user's own repository.
_INHERITED = ("GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_SSH", "GIT_SSL_")


@cache
def require_git() -> None:
    try:
        version = subprocess.run(["git", "version"], capture_output=True, text=True).stdout
    except OSError:
        version = ""
    if [int(number) for number in re.findall(r"\d+", version)[:2]] < [2, 37]:
        raise UsageError("this source needs git 2.37 or later, the first that can pin a host's address")


class Git:
    def __init__(self, folder: Path, stopping: Event) -> None:
        require_git()
        self._folder, self._stopping = folder, stopping
        self.settings: list[str] = []  # each as KEY=VALUE
        self.protocols = "none"  # those that git may use

    def start(
        self, arguments: Iterable[str], stdin: int, stdout: int, stderr: int | None
    ) -> subprocess.Popen[bytes]:
        settings = [*_SETTINGS, *self.settings]
        inherited = {k: v for k, v in os.environ.items() if k[:4] != "GIT_" or k.startswith(_INHERITED)}
        return subprocess.Popen(
            ["git", f"--git-dir={self._folder}", *(x for s in settings for x in ("-c", s)), *arguments],
            env={**inherited, **_ENVIRONMENT, "GIT_ALLOW_PROTOCOL": self.protocols},
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.DEVNULL if stderr is None else stderr,
            start_new_session=True,  # no terminal to prompt on, and one group to stop
        )

    def run(self, *arguments: str, given: Iterable[str] = ()) -> bytes:
        # Files, not pipes, so that one look at the folder bounds all that a server can make git write.
        stdin, stdout, stderr = (self._folder / name for name in ("stdin", "stdout", "stderr"))
        stdin.write_bytes("".join(f"{line}\n" for line in given).encode())
        deadline = time.monotonic() + MAX_SECONDS
        with stdin.open("rb") as source, stdout.open("wb") as output, stderr.open("wb") as errors:
            process = self.start(arguments, source.fileno(), output.fileno(), errors.fileno())
        try:
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.25)
                if stdout.stat().st_size + stderr.stat().st_size > MAX_LISTING_BYTES:
                    raise SkillError(
                        f"the repository's listing passes the limit of {MAX_LISTING_BYTES:,} bytes"
                    )
                if self._pack_bytes() > MAX_REPOSITORY_BYTES:
                    raise SkillError(f"the download passes the limit of {MAX_REPOSITORY_BYTES:,} bytes")
                if time.monotonic() > deadline or self._stopping.is_set():
                    raise SkillError(f"git did not finish within {MAX_SECONDS} s")
        finally:
            _stop(process)
        if process.returncode:
            raise _explain(stderr.read_text(errors="replace"))
        return stdout.read_bytes()

    def _pack_bytes(self) -> int:
        total = 0
        for file in self._folder.glob("objects/pack/*"):
            with suppress(FileNotFoundError):  # git renames them as it goes
                total += file.stat().st_size
        return total


def _stop(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _explain(said: str) -> SkillError:
    if "terminal prompts disabled" in said:
        return SkillError("the repository does not exist, or needs credentials")
    causes = re.findall(r"^(?:fatal|error|ssh): (.*)", said, re.MULTILINE) or [said.strip()]
    message = f"git: {causes[0][:400]}"
    if "returned error: 429" in said:
        return Busy(message, 60)
    return (
        Busy(message) if re.search(r"returned error: 5\d\d|RPC failed; curl", said) else SkillError(message)
    )
