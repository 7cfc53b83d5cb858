import io
import random
import stat
import tarfile
import zipfile
from functools import partial

import pytest

from skillreducer.archives import ArchiveError, Limits, read_archive
from tests.scrape.packing import tarred, zipped

PACKERS = [zipped, *(partial(tarred, compression=kind) for kind in ("", "gz", "bz2", "xz"))]
every_format = pytest.mark.parametrize("pack", PACKERS)


def read(data, **options):
    return {member.path: member for member in read_archive(io.BytesIO(data), **options)}


@every_format
def test_reads_wanted_members_from_a_path(pack, tmp_path):
    (tmp_path / "a").write_bytes(pack({"./a/SKILL.md": "one", "a/empty.md": "", "a/logo.png": "two"}))
    members = read_archive(tmp_path / "a", wanted=lambda path: path.endswith(".md"))
    assert [(m.path, m.content, m.problem) for m in members] == [
        ("a/SKILL.md", b"one", None),
        ("a/empty.md", b"", None),
        ("a/logo.png", None, None),
    ]


@every_format
@pytest.mark.parametrize(
    "path", ["../x", "/x", "a/../../x", "C:/x", "..\\x", ".git/config", "a/" * 600 + "x"]
)
def test_unsafe_paths_are_reported_and_not_read(pack, path):
    bad, good = read(pack({path: "bad", "good": "fine"})).values()
    assert bad.content is None and "path" in bad.problem
    assert good.content == b"fine"


def test_links_are_not_followed():
    link = zipfile.ZipInfo("soft")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    links = [("soft", tarfile.SYMTYPE, "../x"), ("hard", tarfile.LNKTYPE, "x")]
    members = [*read(zipped({link: "../x"})).values(), *read(tarred({}, links=links)).values()]
    assert [(m.content, m.problem) for m in members] == [(None, "is a link or a device")] * 3


@every_format
def test_limits(pack, monkeypatch):
    monkeypatch.setattr("skillreducer.archives.MAX_FILE_BYTES", 99)
    data = pack({"big": "x" * 100, "small": "x"})
    members = read(data)
    assert (members["big"].content, members["small"].content) == (None, b"x")
    with pytest.raises(ArchiveError, match="limit of 100 bytes"):
        read(data, limits=Limits(total_bytes=100))
    with pytest.raises(ArchiveError, match="limit of 1 entries"):
        read(data, limits=Limits(members=1))


def test_unbounded_encodings_are_refused():
    assert read(zipped({"a": "x"}, zipfile.ZIP_BZIP2))["a"].content is None
    with pytest.raises(ArchiveError, match="header past the limit"):
        read(tarred({"n" * 100_000: "x"}))


def test_modes_windows_separators_and_a_zip_within_a_tar():
    assert read(tarred({"run.sh": "x"}))["run.sh"].executable
    assert list(read(zipped({"a\\SKILL.md": "x", "a\\b\\": ""}))) == ["a/SKILL.md"]
    assert list(read(tarred({"inner.zip": zipped({"a": "x"})}, ""))) == ["inner.zip"]


@every_format
def test_damage_is_an_archive_error(pack):
    data = pack({"a": random.Random(0).randbytes(20_000)})
    for broken in (b"", b"plain text", data[: len(data) // 2]):
        with pytest.raises(ArchiveError, match="not a readable"):
            read(broken)
