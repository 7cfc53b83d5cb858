"""The output folder: OUT/COLLECTION/SKILL, each distinct skill once, and never half of one."""

import os
import posixpath
import re
import shutil
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from skillreducer.errors import SkillError
from skillreducer.scrape.manifest import FORMAT, MANIFEST, RECEIPTS, Journal, Receipt, Row
from skillreducer.scrape.package import File, Place, Scraped, fingerprint, sha256, without_credentials

Outcome = Literal["added", "updated", "copies", "unchanged"]


def _digest(contents: Iterable[tuple[str, bytes]]) -> str:
    return fingerprint({path: sha256(content) for path, content in contents})


class Store:
    """Folders are written before their rows, so a rerun after a kill adopts what it finds."""

    def __init__(self, out: Path, staging: Path) -> None:
        self._out, self._staging = out, staging
        self._manifest = Journal(out / MANIFEST, Row)
        self._receipt_file = Journal(out / RECEIPTS, Receipt)
        self._rows: defaultdict[str, dict[Place, Row]] = defaultdict(dict)  # by package, then place
        self._users: dict[str, set[tuple[str, Place]]] = {}  # by folder: the rows that point to it
        self._folders: dict[str, str] = {}  # by digest
        self._clashes: dict[tuple[str, str], int] = {}  # where the search for a free folder left off
        self._receipts = {receipt.package: receipt for receipt in self._receipt_file.read()}
        for row in self._manifest.read():
            self._index(row)

    def tidy(self) -> None:
        rows = (row for _, rows in sorted(self._rows.items()) for _, row in sorted(rows.items()))
        self._manifest.rewrite(rows, self._staging)
        self._receipt_file.rewrite((receipt for _, receipt in sorted(self._receipts.items())), self._staging)

    def places(self, package: str) -> set[Place]:
        return set(self._rows.get(package, ()))

    def version(self, package: str) -> str | None:
        """The version that was stored whole, if all of it is still here."""
        receipt, rows = self._receipts.get(package), self._rows.get(package, {})
        if receipt and receipt.skills == len(rows) and all(self._exists(r.folder) for r in rows.values()):
            return receipt.version
        return None

    def set_version(self, package: str, version: str | None) -> None:
        if version or package in self._receipts:
            self._receipts[package] = Receipt(FORMAT, package, version, len(self._rows.get(package, ())))
            self._receipt_file.append(self._receipts[package])

    def add(self, package: str, skill: Scraped, met: Container[Place]) -> Outcome:
        """`met` holds the places of the package that this run has stored so far."""
        digest = _digest((path, file.content) for path, file in skill.files.items())
        old = self._rows[package].get(skill.place)
        if not old and digest not in self._folders:
            self._make_room(package, f"{_safe(skill.origin.collection)}/{skill.name}", digest, met)
        changed = old is not None and old.folder_sha256 != digest
        if old and changed:
            self._release(old, successor=digest)
        folder = self._folders.get(digest)
        outcome: Outcome = "updated" if changed else "unchanged" if old else "copies"
        if folder is None or not self._exists(folder):
            vacated = old.folder if old and _is_home(old) and old.folder not in self._users else None
            folder = self._put(folder or vacated, skill.origin.collection, skill.name, digest, skill.files)
            outcome = "updated" if changed else "added"
        origin = skill.origin
        row = Row(
            format=FORMAT,
            package=package,
            source=without_credentials(origin.source),
            repo=origin.repo,
            commit=origin.commit,
            version=origin.version,
            skill=skill.name,
            path=skill.path,
            sha256=sha256(skill.files[skill.skill_file].content),
            folder_sha256=digest,
            licence=origin.licence,
            collection=_safe(origin.collection),
            folder=folder,
            omitted=skill.omitted,
        )
        self._record(row)
        return outcome

    def remove(self, package: str, place: Place) -> None:
        self._release(self._rows[package][place])

    def _make_room(self, package: str, folder: str, digest: str, met: Container[Place]) -> None:
        """A skill that has moved within its package takes over its old folder."""
        if len(users := self._users.get(folder, set())) == 1:
            [(owner, place)] = users
            if owner == package and place not in met:
                with suppress(SkillError):
                    self._release(self._rows[owner][place], successor=digest)

    def _exists(self, folder: str) -> bool:
        return (self._out / folder).is_dir()

    def _on_disk(self, folder: str) -> str | None:
        """The digest of a folder as it is now. None if it is not ours to replace."""
        root = self._out / folder
        paths = list(root.rglob("*"))
        if not root.is_dir() or any(path.is_symlink() for path in (root.parent, root, *paths)):
            return None
        return _digest((p.relative_to(root).as_posix(), p.read_bytes()) for p in paths if p.is_file())

    def _release(self, row: Row, successor: str | None = None) -> None:
        """Forget a row, and delete its folder unless another row needs it or the user has edited it."""
        others = sorted(self._users[row.folder] - {(row.package, row.place)})
        heirs = [self._rows[package][place] for package, place in others]
        root = self._out / row.folder
        if root.exists():
            found = self._on_disk(row.folder)
            intact = found == row.folder_sha256
            if intact and heirs and _is_home(row) and (successor or not any(map(_is_home, heirs))):
                self._hand_over(row, heirs)
                heirs = []
            if not heirs and intact:
                shutil.rmtree(root.rename(self._staging / "old"))
                with suppress(OSError):
                    root.parent.rmdir()
            elif not heirs and (found is None or found != successor):
                raise SkillError(
                    f"{row.folder} was edited here, so it is kept; delete it to follow its source"
                )
        self._forget(row)

    def _hand_over(self, row: Row, heirs: list[Row]) -> None:
        """Give the copies a folder of their own, so that the original can change in place."""
        root = self._out / row.folder
        files = {
            path.relative_to(root).as_posix(): File(path.read_bytes(), bool(path.stat().st_mode & 0o100))
            for path in root.rglob("*")
            if path.is_file()
        }
        folder = self._put(None, heirs[0].collection, heirs[0].skill, row.folder_sha256, files)
        for heir in heirs:
            self._record(replace(heir, folder=folder))

    def _put(
        self, lost: str | None, collection: str, name: str, digest: str, files: Mapping[str, File]
    ) -> str:
        """Write to the folder that was `lost`, or else to the first free one that keeps the name."""
        if lost and self._claim(lost, digest, files):
            return lost
        collection = _safe(collection)
        for number in count(self._clashes.get((collection, name), 1)):
            folder = f"{collection}/{name}" if number == 1 else f"{collection}~{number}/{name}"
            if folder not in self._users and self._claim(folder, digest, files):
                break
        if number > 1:
            self._clashes[collection, name] = number
        return folder

    def _claim(self, folder: str, digest: str, files: Mapping[str, File]) -> bool:
        target = self._out / folder
        if target.parent.is_symlink() or target.parent.is_file() or target.is_symlink():
            return False
        if target.exists():
            return self._on_disk(folder) == digest
        self._write(target, files)
        return True

    def _write(self, target: Path, files: Mapping[str, File]) -> None:
        staged = self._staging / "new"
        shutil.rmtree(staged, ignore_errors=True)
        for folder in {posixpath.dirname(path) for path in files}:
            (staged / folder).mkdir(parents=True, exist_ok=True)
        for path, file in files.items():
            create = partial(os.open, mode=0o777 if file.executable else 0o666)
            with open(f"{staged}/{path}", "xb", opener=create) as stream:
                stream.write(file.content)
        target.parent.mkdir(exist_ok=True)
        staged.rename(target)

    def _record(self, row: Row) -> None:
        if self._rows[row.package].get(row.place) != row:
            self._manifest.append(row)
            self._index(row)

    def _index(self, row: Row) -> None:
        if old := self._rows[row.package].get(row.place):
            self._forget(old)
        for package, place in list(islice(self._users.get(row.folder, ()), 1)):
            if self._rows[package][place].folder_sha256 != row.folder_sha256:
                self._forget(self._rows[package][place])  # its folder was taken over just before a kill
        self._rows[row.package][row.place] = row
        self._users.setdefault(row.folder, set()).add((row.package, row.place))
        self._folders[row.folder_sha256] = row.folder

    def _forget(self, row: Row) -> None:
        del self._rows[row.package][row.place]
        self._users[row.folder].remove((row.package, row.place))
        if not self._users[row.folder]:
            del self._users[row.folder]
            if self._folders.get(row.folder_sha256) == row.folder:
                del self._folders[row.folder_sha256]


def _safe(collection: str) -> str:
    plain = re.sub(r"[^\w.+-]+", "-", collection.replace("/", "+"), flags=re.ASCII)
    return plain.strip("._+-")[:120] or "skills"


def _is_home(row: Row) -> bool:
    """Whether the row's folder is where its own source would put it."""
    collection, name = row.folder.split("/")
    return (collection.partition("~")[0], name) == (row.collection, row.skill)
