"""Reading one commit of a remote repository. Nothing is checked out, so no hook or filter can run."""

import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import httpx2

from skillreducer.errors import SkillError
from skillreducer.scrape.git_process import Git
from skillreducer.scrape.guard import origin_of
from skillreducer.scrape.tree import Entry, Tree
from skillreducer.scrape.web import Web
from skillreducer.skill.files import MAX_FILE_BYTES

GITHUB = "https://github.com"
COMMIT = re.compile(r"[0-9a-f]{40}")
MAX_WITHHELD = 20

# Narrow enough that git, curl and our resolver cannot read it in different ways.
_PLAIN_URL = re.compile(
    r"https?://(([a-z0-9-]+\.)*[a-z][a-z0-9-]*|([1-9]\d{0,2})(\.(0|[1-9]\d{0,2})){3})(:[1-9]\d{0,4})?"
    r"(/(?!\.\.?(/|$))([\w.~+@-]|%20)+)+",
    re.ASCII | re.IGNORECASE,
)
_REF = re.compile(r"\w[\w./+@-]*")
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--filter=blob:none")


@dataclass(frozen=True)
class Remote:
    url: str
    ref: str = "HEAD"
    named: bool = False  # by the user, rather than by an index


class Repository(Tree):
    def __init__(self, web: Web, remote: Remote, folder: Path) -> None:
        if not _REF.fullmatch(remote.ref):
            raise SkillError(f"{remote.ref} is not the name of a branch, tag or commit")
        self._web, self._ref = web, remote.ref
        self._git = Git(folder, web.session.stopping)
        self._objects: dict[str, str] = {}
        self._sizes: dict[str, int] = {}
        self._withheld: set[str] = set()
        self._reader: subprocess.Popen[bytes] | None = None
        self.entries = {}
        self._git.run("init", "--quiet", "--bare", "--template=", "--object-format=sha1")
        self._aim(remote.url, remote.named)

    def _aim(self, url: str, named: bool) -> None:
        """Decide how git may reach the URL."""
        if not named and not _PLAIN_URL.fullmatch(url):
            raise SkillError(f"refused {url}: an index may name only a plain http or https repository")
        self._url = url
        self._git.settings = [f"remote.origin.url={url}", "remote.origin.promisor=true"]
        if not named:
            self._git.settings += ["credential.helper=", "http.extraHeader=", "http.cookieFile="]
        self._git.protocols = "file:git:http:https:ssh"
        actual = self._git.run("ls-remote", "--get-url", "--", url).decode(errors="replace").strip()
        if not actual.lower().startswith(("http://", "https://")):
            return  # the user typed it, or the user's own `insteadOf` rule chose it
        self._git.protocols = "http:https"
        try:
            target = httpx2.URL(actual)
            if target.host != httpx2.URL(url).host or self._web.guard.proxy(target):
                return
        except httpx2.InvalidURL as error:
            raise SkillError(f"the URL is invalid: {error}") from None
        scheme, host, port = origin_of(target)
        if (scheme, host, port) == ("https", "github.com", 443):
            return  # no stranger controls its name, so it needs no pin and may go through a proxy
        if named and self._git.run("config", "--default=", "--get", "http.proxy").strip():
            return
        addresses = ",".join(f"[{a}]" if ":" in a else a for a in self._web.guard.addresses(target))
        self._git.settings += [f"http.curloptResolve={host}:{port}:{addresses}", "remote.origin.proxy="]

    def tips(self) -> set[str]:
        """The commits that the ref may mean now, without fetching any."""
        if COMMIT.fullmatch(self._ref):
            return {self._ref}
        names = [
            f"{kind}{self._ref}{end}" for kind in ("", "refs/heads/", "refs/tags/") for end in ("", "^{}")
        ]
        lines = self._call("ls-remote", "origin", *names).decode(errors="replace").splitlines()
        return {line[:40] for line in lines if line[41:] in names}

    def open(self) -> str:
        """Fetch the commit and its listing, and no file yet where the server allows. Returns the commit."""
        self._call(*_FETCH, "--depth=1", "origin", self._ref)
        commit = self._git.run("rev-parse", "FETCH_HEAD^{commit}").decode().strip()
        for line in self._git.run("ls-tree", "-r", "-z", commit).decode(errors="replace").split("\0")[:-1]:
            details, _, path = line.partition("\t")
            mode, kind, name = details.split()
            if kind == "blob":
                self._objects[path] = name
            self.entries[path] = Entry(
                mode == "100755", mode == "120000", None if kind == "blob" else "is a submodule"
            )
        self._take_stock()
        return commit

    def prepare(self, paths: Iterable[str]) -> None:
        missing = {self._objects[path] for path in paths if path in self._objects}.difference(self._sizes)
        missing -= self._withheld
        while missing:
            try:
                self._call(*_FETCH, "--no-write-fetch-head", "--stdin", "origin", given=sorted(missing))
            except SkillError as error:
                # A mirror may lack a few files. It names one, and sends none until asked without it.
                named = missing.intersection(COMMIT.findall(str(error)))
                if not named or len(self._withheld) >= MAX_WITHHELD:
                    raise
                self._withheld |= named
                missing -= named
            else:
                self._take_stock()
                return

    def read(self, path: str) -> bytes:
        size = self._sizes.get(self._objects.get(path, ""))
        if size is None:
            raise SkillError("was not sent by the server")
        if size > MAX_FILE_BYTES:
            raise SkillError(f"is larger than the limit of {MAX_FILE_BYTES:,} bytes")
        if not self._reader:
            self._reader = self._git.start(["cat-file", "--batch"], subprocess.PIPE, subprocess.PIPE, None)
        assert self._reader.stdin and self._reader.stdout
        self._reader.stdin.write(f"{self._objects[path]}\n".encode())
        self._reader.stdin.flush()
        if self._reader.stdout.readline().split()[1:] != [b"blob", b"%d" % size]:
            self.close()
            raise SkillError("cannot be read from the repository")
        content: bytes = self._reader.stdout.read(size + 1)
        if len(content) <= size:
            raise SkillError("is cut short in the repository")
        return content[:-1]

    def close(self) -> None:
        if reader := self._reader:
            self._reader = None
            with reader:
                reader.kill()

    def _take_stock(self) -> None:
        self.close()
        lines = self._git.run("cat-file", "--batch-all-objects", "--batch-check", "--unordered").decode()
        self._sizes = {name: int(size) for name, _, size in map(str.split, lines.splitlines())}

    def _call(self, *arguments: str, given: Iterable[str] = ()) -> bytes:
        """Run a command that talks to the server."""

        def attempt() -> bytes:
            return self._web.session.patiently(lambda: self._git.run(*arguments, given=given))

        try:
            return attempt()
        except SkillError as error:
            if not re.search(r"returned error: 30\d", str(error)):
                raise
        # A repository that has moved. git would follow a redirect anywhere, so the guard does it.
        moved = self._web.get(f"{self._url}/info/refs?service=git-upload-pack").url
        self._aim(moved.partition("/info/refs")[0], named=False)
        return attempt()
