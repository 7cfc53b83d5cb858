"""Git repositories: `owner/repo`, any git URL, or a path. The indexes lead here too."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

from skillreducer.errors import SkillError, UsageError
from skillreducer.scrape.folders import Choice, Folders, normal_folder
from skillreducer.scrape.git import GITHUB, Remote, Repository
from skillreducer.scrape.git_process import require_git
from skillreducer.scrape.package import (
    Download,
    Listing,
    Origin,
    Package,
    Problem,
    Scraped,
    fingerprint,
    without_credentials,
)
from skillreducer.scrape.session import Session
from skillreducer.scrape.web import Web

Choose = Callable[[Folders], Iterable[Choice | Problem]]

SHORTHAND = re.compile(r"[A-Za-z0-9][\w-]*/[\w.-]+", re.ASCII)
_GITHUB_PAGE = re.compile(r"(https://github\.com/[^/]+/[^/]+)/(?:tree|blob)/([^/]+)(.*?)(?i:/skill\.md)?")
_URL = re.compile(r"(https?|ssh|git|file)://\S.*|\w[\w.-]*@\w[\w.-]*:.+")


def listing(session: Session, source: str) -> Listing:
    remote, folder = parse(source)
    key = f"{remote.url} {folder}".strip()

    def choose(folders: Folders) -> Iterable[Choice | Problem]:
        return folders.under([folder]) or [Problem(key, "holds no SKILL.md", failed=bool(folder))]

    return iter([package(web_for(session, remote), remote, key, choose)])


def parse(source: str) -> tuple[Remote, str]:
    """The repository that the user named, and the folder within it."""
    require_git()
    location, _, ref = source.partition("#")
    location = re.sub(r"^(https://)?(www\.)?github\.com/", f"{GITHUB}/", location).rstrip("/")
    folder = ""
    name, _, at = location.partition("@")
    if SHORTHAND.fullmatch(name):
        location, ref = f"{GITHUB}/{name}", ref or at
    elif page := _GITHUB_PAGE.fullmatch(location):
        try:
            location, ref, folder = page[1], page[2], normal_folder(unquote(page[3]).lstrip("/"))
        except SkillError as error:
            raise UsageError(str(error)) from None
    elif location and Path(location).expanduser().is_dir():
        location = str(Path(location).expanduser().resolve())
    elif not _URL.fullmatch(location):
        raise UsageError(f"'{source}' is not a source; see `skillreducer scrape --help`")
    return Remote(_canonical(location), ref or "HEAD", named=True), folder


def from_index(location: str, ref: str | None = None) -> Remote:
    """The repository that an index names. It is never reached with the user's SSH key."""
    url = f"{GITHUB}/{location}" if SHORTHAND.fullmatch(location) else location
    return Remote(_canonical(re.sub(r"^git@([^:/]+):", r"https://\1/", url)), ref or "HEAD")


def web_for(session: Session, remote: Remote) -> Web:
    return Web(session, remote.url if remote.url.startswith("http") else GITHUB)


def _canonical(url: str) -> str:
    url = url.rstrip("/")
    return url.removesuffix(".git") if url.startswith(f"{GITHUB}/") else url


def _origin(url: str, commit: str) -> Origin:
    repo = without_credentials(url).removeprefix(f"{GITHUB}/")
    parts = re.split(r"[/\\:@]+", re.sub(r"/?\.git$", "", repo))
    is_local = url.startswith("file:") or not _URL.fullmatch(url)
    return Origin(url, "+".join(parts[-1:] if is_local else parts[-2:]), repo, commit)


def package(
    web: Web, remote: Remote, key: str, choose: Choose = Folders.under, wanted: object = None
) -> Package:
    """`wanted` is whatever, beside the key, decides what `choose` picks: a change means a new fetch."""
    suffix = "" if wanted is None else f" {fingerprint(wanted)}"

    def fetch(scratch: Path, known: str | None) -> Download | None:
        with closing(Repository(web, remote, scratch)) as repository:
            if known and known in {tip + suffix for tip in repository.tips()}:
                return None
            commit = repository.open()
            folders = Folders(repository)
            skills = folders.take(_origin(remote.url, commit), choose(folders))

        def read() -> Iterator[Scraped | Problem]:
            with closing(repository):
                yield from skills

        return Download(commit + suffix, read())

    return Package(key, fetch, remote.ref)


def whole(web: Web, location: str) -> Package:
    """Every skill of a repository that an index names."""
    remote = from_index(location)
    return package(web, remote, remote.url)
