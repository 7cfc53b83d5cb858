"""Every address here is a loopback server of the test's own; 127.0.0.2 plays the public one."""

import ssl
import sys

import pytest
import trustme

from skillreducer.scrape import guard, read_manifest, scrape
from tests.scrape.packing import zipped
from tests.scrape.serving import Answer, commit, git, messages, stored

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a second loopback address")

ARCHIVE = zipped({"a/SKILL.md": "a"})


@pytest.fixture
def public(serve, monkeypatch, dns, github):
    monkeypatch.setattr(guard, "is_public", lambda address: address == "127.0.0.2")
    # Left to itself, git takes *.localhost to 127.0.0.1: only a pin leads it to this server.
    dns["public.localhost"] = ["127.0.0.2"]
    server = serve("127.0.0.2")
    server.url, server.repositories = f"http://public.localhost:{server.port}", github
    return server


@pytest.fixture
def private(serve, public, dns, github):
    dns["private.localhost"] = ["127.0.0.1"]
    server = serve("127.0.0.1", public.port)
    server.url, server.repositories = f"http://private.localhost:{server.port}", github
    return server


@pytest.fixture
def follow(server, out):
    """Scrape a stranger's index that points at the URLs."""

    def follow(kind, *urls):
        plugins = [{"name": f"p{n}", "source": {"source": kind, "url": url}} for n, url in enumerate(urls)]
        server.routes["/marketplace.json"] = {"plugins": plugins}
        return scrape([f"marketplace:{server.url}/marketplace.json"], out)

    return follow


def test_which_addresses_are_public():
    private = "127.0.0.1 10.0.0.1 172.16.0.1 192.168.0.1 169.254.0.1 100.64.0.1 0.0.0.0 224.0.0.1 192.0.0.9"
    private += (
        " ::1 :: fe80::1%lo fd00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::a00:1 64:ff9b::a00:1 2002:a00:1::"
    )
    assert not any(map(guard.is_public, private.split()))
    assert all(map(guard.is_public, ["93.184.216.34", "2606:2800::1", "64:ff9b::5db8:d822"]))


@pytest.mark.parametrize("kind", ["archive", "url"])
def test_a_private_address_is_refused_by_name_number_or_redirect(kind, public, private, follow):
    for path in ("/moved", "/moved/info/refs"):
        public.routes[path] = Answer(302, headers={"location": f"{private.url}/o/r/info/refs"})
    report = follow(kind, f"{private.url}/o/r", f"http://127.0.0.1:{private.port}/o/r", f"{public.url}/moved")
    assert messages(report).count("private address") == 3
    assert public.requests and not private.requests


@pytest.mark.parametrize(("kind", "path"), [("archive", "/a.zip"), ("url", "/o/r")])
def test_the_checked_address_is_the_one_called(
    kind, path, public, private, follow, dns, github, out, monkeypatch
):
    commit(github / "o/r", {"a/SKILL.md": "a"})
    public.routes["/a.zip"] = ARCHIVE
    dns["public.localhost"] = ["127.0.0.2", "127.0.0.1"]
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{private.port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert not follow(kind, public.url + path).problems
    assert list(stored(out).values()) == ["a"]
    assert public.requests[0].headers["host"] == f"public.localhost:{public.port}"
    assert not private.requests


def test_the_named_origin_may_use_a_proxy(server, out, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    server.routes["/marketplace.json"] = {"plugins": []}
    assert not scrape(["marketplace:http://named.localhost/marketplace.json"], out).failed
    assert server.requests[0].headers["host"] == "named.localhost"


def test_a_pinned_connection_still_checks_the_certificate(serve, public, follow, dns, monkeypatch):
    authority, ours, theirs = (
        trustme.CA(),
        ssl.create_default_context(),
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
    )
    authority.issue_cert("public.localhost").configure_cert(theirs)
    authority.configure_trust(ours)
    monkeypatch.setattr(guard, "_ssl_context", lambda: ours)
    dns["other.localhost"] = ["127.0.0.2"]
    secure = serve("127.0.0.2", tls=theirs)
    secure.routes["/a.zip"] = ARCHIVE
    report = follow(
        "archive", *(f"https://{name}.localhost:{secure.port}/a.zip" for name in ("public", "other"))
    )
    assert (report.added, report.failed) == (1, 1) and "certificate" in messages(report)


def test_an_index_cannot_name_a_local_file_or_a_command(follow, github, tmp_path, out):
    commit(tmp_path / "secret", {"a/SKILL.md": "secret"})
    commit(github / "o/r", {"b/SKILL.md": "b"})
    (tmp_path / "a.zip").write_bytes(ARCHIVE)
    urls = [
        f"{tmp_path}/secret",
        f"file://{tmp_path}/secret",
        "https://github.com/../secret",
        "https://github.com/%2e%2e/secret",
        f"ext::touch {tmp_path}/ran",
        f"--upload-pack=touch {tmp_path}/ran",
    ]
    assert messages(follow("url", *urls)).count("refused") == len(urls)
    assert follow("archive", f"file://{tmp_path}/a.zip", f"{tmp_path}/a.zip").failed == 2
    assert not stored(out) and not (tmp_path / "ran").exists()


def test_a_moved_repository_is_followed_without_the_users_credentials(public, follow, github, out, tmp_path):
    commit(github / "o/r", {"a/SKILL.md": "a"})
    git(tmp_path, "config", "--global", "http.extraHeader", "Authorization: sesame")
    git(tmp_path, "config", "--global", "credential.helper", f"!touch {tmp_path}/asked")
    public.routes["/old/info/refs"] = Answer(
        301, headers={"location": "/o/r/info/refs?service=git-upload-pack"}
    )
    public.routes["/locked/info/refs"] = Answer(401, headers={"www-authenticate": "Basic"})
    assert "needs credentials" in messages(follow("url", f"{public.url}/old", f"{public.url}/locked"))
    assert list(stored(out).values()) == ["a"]
    assert not any(request.headers["authorization"] for request in public.requests)
    assert not (tmp_path / "asked").exists()


def test_a_token_stays_with_its_host(server, public, out, monkeypatch):
    monkeypatch.setenv("GITHUB_API_URL", server.url)
    monkeypatch.setenv("GITHUB_TOKEN", "sesame")
    server.routes["/search/code"] = Answer(302, headers={"location": f"{public.url}/elsewhere"})
    public.routes["/elsewhere"] = {"total_count": 0, "incomplete_results": False, "items": []}
    scrape(["github-search"], out)
    assert server.requests[0].headers["authorization"] == "Bearer sesame"
    assert public.requests[0].headers["authorization"] is None


def test_a_password_in_a_url_is_never_recorded(server, github, out):
    commit(github / "o/r", {"a/SKILL.md": "a"})
    server.repositories, said = github, []
    url = server.url.replace("//", "//me:sesame@")
    report = scrape([f"{url}/o/r", f"{url}/o/missing"], out, said.append)
    assert (report.added, report.failed) == (1, 1)
    assert "sesame" not in f"{said} {report} {read_manifest(out)} {(out / '.receipts').read_text()}"


def test_a_proxy_that_cannot_be_used_is_named(server, out, monkeypatch):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv("all_proxy", server.url.replace("http:", "socks5:"))
    assert "proxy or certificate variables" in messages(scrape([f"well-known:{server.url}"], out))
