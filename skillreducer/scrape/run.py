"""One run: list the sources, fetch a few packages at once, and store them in the order listed."""

import errno
import shutil
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillreducer.errors import SkillError, SkillReducerError, UsageError
from skillreducer.scrape.package import Download, Listing, Package, Place, Problem, without_credentials
from skillreducer.scrape.session import Session
from skillreducer.scrape.sources import expand, listing
from skillreducer.scrape.store import Store
from skillreducer.skill.files import STAGING
from skillreducer.skill.locks import locked
from skillreducer.skill.text import counted

PARALLEL_FETCHES = 4


@dataclass
class Report:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    copies: int = 0  # found again elsewhere: a new row, and no new folder
    removed: int = 0
    omitted_files: int = 0
    problems: list[Problem] = field(default_factory=list)

    @property
    def failed(self) -> int:
        return sum(problem.failed for problem in self.problems)


def scrape(sources: Iterable[str], out: Path, tell: Callable[[str], None] = lambda _: None) -> Report:
    """Bring the sources' skills into `out`. `tell` hears of progress and problems as they come."""
    staging = out.absolute() / STAGING
    session = Session(staging / "scratch", staging / "saved", lambda text: tell(without_credentials(text)))
    with session.resources, ExitStack() as stack:
        listings = [(source, listing(session, source)) for source in expand(sources)]
        try:
            out.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(locked(out))
            except SkillError:
                raise UsageError(f"another run is working on {out}") from None
            store = Store(out, session.scratch)
            shutil.rmtree(session.scratch, ignore_errors=True)
            session.scratch.mkdir(parents=True)
            stack.callback(_clear, session)
            store.tidy()  # drops a torn last line before any is appended
            stack.callback(store.tidy)
            return _Run(session, store).finish(listings)
        except OSError as error:
            raise SkillReducerError(f"cannot write to {out}: {error.strerror}") from error


def _clear(session: Session) -> None:
    shutil.rmtree(session.scratch, ignore_errors=True)
    for folder in (session.saved, session.saved.parent):
        with suppress(OSError):
            folder.rmdir()


class _Run:
    def __init__(self, session: Session, store: Store) -> None:
        self.session, self.store = session, store
        self.report = Report()

    def finish(self, listings: list[tuple[str, Listing]]) -> Report:
        pending: deque[tuple[str, Path, Future[Download | None]]] = deque()
        with ThreadPoolExecutor(PARALLEL_FETCHES) as pool:
            try:
                for package in self._packages(listings):
                    scratch = Path(tempfile.mkdtemp(dir=self.session.scratch))
                    known = self.store.version(package.key)
                    pending.append((package.key, scratch, pool.submit(package.fetch, scratch, known)))
                    if len(pending) > PARALLEL_FETCHES:
                        self._collect(*pending.popleft())
                while pending:
                    self._collect(*pending.popleft())
            finally:
                self.session.stopping.set()
        return self.report

    def _packages(self, listings: list[tuple[str, Listing]]) -> Iterator[Package]:
        variants: dict[str, list[str]] = {}
        for source, items in listings:
            with self._isolated(source):
                empty = True
                for item in items:
                    empty = False
                    if isinstance(item, Problem):
                        self._note(item)
                        continue
                    key = without_credentials(item.key)
                    seen = variants.setdefault(key, [])
                    if item.variant not in seen:
                        seen.append(item.variant)
                        yield replace(item, key=key if len(seen) == 1 else f"{key} at {item.variant}")
                if empty:
                    self._note(Problem(source, "lists no skills", failed=False))

    def _collect(self, key: str, scratch: Path, fetched: Future[Download | None]) -> None:
        with self._isolated(key):
            if download := fetched.result():
                self._keep(key, download)
            else:
                self.report.unchanged += len(self.store.places(key))
        shutil.rmtree(scratch, ignore_errors=True)

    def _keep(self, key: str, download: Download) -> None:
        self.store.set_version(key, None)
        before = len(self.report.problems)
        found: set[Place] = set()

        def is_whole() -> bool:
            return not any(problem.failed for problem in self.report.problems[before:])

        for skill in download.skills:
            if isinstance(skill, Problem):
                self._note(skill)
                continue
            with self._isolated(f"{key} {skill.path}".strip()):
                outcome = self.store.add(key, skill, found)
                setattr(self.report, outcome, getattr(self.report, outcome) + 1)
                self.report.omitted_files += len(skill.omitted)
                found.add(skill.place)
        # After a failure, a skill that is missing may only have been unreadable.
        for place in sorted(self.store.places(key) - found) if is_whole() else ():
            with self._isolated(f"{key} {place[1]}".strip()):
                self.store.remove(key, place)
                self.report.removed += 1
        if is_whole():
            self.store.set_version(key, download.version)
        self.session.tell(f"{key}: {counted(len(found), 'skill')}")

    @contextmanager
    def _isolated(self, where: str) -> Iterator[None]:
        try:
            yield
        except SkillError as error:
            self._note(Problem(where, str(error)))
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS):
                raise
            self._note(Problem(where, f"cannot be stored: {error.strerror or error}"))

    def _note(self, problem: Problem) -> None:
        where, message = without_credentials(problem.where), without_credentials(problem.message)
        self.report.problems.append(Problem(where, message, problem.failed))
        self.session.tell(f"{'failed' if problem.failed else 'skipped'}: {where}: {message}")
