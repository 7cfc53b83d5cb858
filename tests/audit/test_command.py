import csv
import json
import os
import re
import subprocess
import sys
from html import unescape

import pyarrow.parquet
import pytest

from skillreducer.audit.page import write_html
from skillreducer.audit.results import Row
from tests.dumps.making import skill_text, write_tree

MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def skills(tmp_path):
    files = {
        "good/SKILL.md": skill_text("good"),
        "my skill/SKILL.md": skill_text("=1+1;@x", body="[it](gone.md)").replace(
            "=1+1;@x\n", "'=1+1;@x'\n", 1
        ),
        "markup/SKILL.md": f'---\nname: "{MARKUP}\\e[2J"\n---\nBody',
    }
    return write_tree(tmp_path / "skills", files)


def test_the_summary(command, skills):
    result = command("skills")
    assert result.exit_code == 0 and "\x1b" not in result.stdout
    assert "skills/my skill/SKILL.md:7: warning link-broken: gone.md does not exist" in result.stdout
    assert "Estimated saving, from every skill" in result.stdout
    assert result.stdout.endswith("3 skills, 4 findings\n")


def test_exit_codes(command, skills):
    assert command("skills", "--fail-on", "error").exit_code == 1
    assert command("skills/my skill", "--fail-on", "error").exit_code == 0
    assert command("skills/my skill", "--fail-on", "warning").exit_code == 1
    (skills / "good/SKILL.md").write_bytes(b"\xff")
    result = command("skills", "--json")
    assert result.exit_code == 3 and "not UTF-8" in result.stderr
    assert (result.report["format"], result.report["total"], result.report["failed"]) == (1, 3, 1)


@pytest.mark.parametrize(
    "arguments",
    [["gone"], ["--table", "a.xlsx"], ["--html", "gone/a.html"], ["--html", "skills/good/SKILL.md"]],
)
def test_wrong_usage(command, skills, arguments):
    result = command("skills", *arguments)
    assert result.exit_code == 2 and not result.stdout


def test_no_skills(command, tmp_path):
    result = command(".", "--html", "a.html", "--table", "a.parquet", "--sarif", "a.sarif")
    assert (result.exit_code, result.stdout) == (0, "no skills found\n")
    assert pyarrow.parquet.read_table("a.parquet").num_rows == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_folder_name_that_is_not_utf8(command, tmp_path):
    write_tree(tmp_path, {os.fsdecode(b"caf\xe9/SKILL.md"): "Body"})
    report = command(".", "--json", "--html", "a.html", "--table", "a.csv", "--sarif", "a.sarif").report
    assert (report["total"], report["failed"]) == (1, 0)


def test_tables(command, skills, tmp_path):
    report = command("skills", "--json", "--table", "a.parquet").report
    assert pyarrow.parquet.read_table("a.parquet").to_pylist() == report["skills"]
    command("skills", "--table", "a.CSV")
    rows = list(csv.DictReader((tmp_path / "a.CSV").read_text("utf-8-sig").splitlines()))
    assert [int(row["body_tokens"]) for row in rows] == [row["body_tokens"] for row in report["skills"]]
    assert (rows[2]["name"], rows[2]["findings"]) == ("'=1+1;'@x", "link-broken name-invalid")


def test_sarif(command, skills, tmp_path):
    command("skills", "--sarif", "a.sarif")
    log = json.loads((tmp_path / "a.sarif").read_text())
    (run,) = log["runs"]
    assert log["version"] == "2.1.0" and run["results"][0]["level"] == "error"
    assert {each["ruleId"] for each in run["results"]} <= {
        rule["id"] for rule in run["tool"]["driver"]["rules"]
    }
    assert run["results"][-1]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "skills/my%20skill/SKILL.md"},
        "region": {"startLine": 7},
    }


def test_sarif_makes_no_link_or_placeholder_of_a_name(command, tmp_path):
    write_tree(tmp_path, {"a/SKILL.md": "---\nname: '{0} [a](1)'\n---\n"})
    command("a", "--sarif", "a.sarif")
    results = json.loads((tmp_path / "a.sarif").read_text())["runs"][0]["results"]
    assert any(r"{{0}} \[a\](1)" in each["message"]["text"] for each in results)


def test_the_page_holds_no_markup_from_a_skill(command, skills, tmp_path):
    command("skills", "--html", "a.html")
    page = (tmp_path / "a.html").read_text()
    assert "<img" not in page and page.count("</script>") == 2
    data = json.loads(re.search(r'application/json">(.*)</script>', page)[1])
    assert f"{MARKUP}\x1b[2J" in [row[0] for row in data["rows"]]


DRIVER = """<iframe src="a.html"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, get = (id) => page.getElementById(id), seen = [];
  const look = () => seen.push([
    get("status").textContent, get("table").tBodies[0].rows.length,
    page.querySelector("#table td").firstChild.data,
  ]);
  const type = (text) => { get("search").value = text; get("search").dispatchEvent(new Event("input")); };
  look();
  get("next").click(); look();
  page.querySelectorAll("th button")[1].click(); look();
  type("BULK-4999"); look();
  type("onerror"); look();
  seen.push(page.images.length);
  type(""); get("kind").value = "link-broken"; get("kind").dispatchEvent(new Event("change")); look();
  document.querySelector("pre").textContent = JSON.stringify(seen);
};
</script>"""


@pytest.mark.external
def test_the_page_in_a_browser_with_50000_skills(audited, skills, tmp_path):
    report = audited({})
    report.skills += [
        Row(path=f"bulk/{n}", name=f"bulk-{n}", body_tokens=10**6 - n, listing_tokens=1000 + n)
        for n in range(49_997)
    ]
    write_html(report, tmp_path / "a.html")
    (tmp_path / "driver.html").write_text(DRIVER)
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files"]
    browser = ["chromium", "--headless", "--no-sandbox", *offline, f"--user-data-dir={tmp_path}/profile"]
    dom = subprocess.check_output([*browser, "--dump-dom", (tmp_path / "driver.html").as_uri()], timeout=90)
    assert json.loads(unescape(re.search(r"<pre>(.*)</pre>", dom.decode())[1])) == [
        ["1 to 100 of 50,000", 100, "bulk-0"],
        ["101 to 200 of 50,000", 100, "bulk-100"],
        ["1 to 100 of 50,000", 100, "bulk-49996"],
        ["1 to 8 of 8", 8, "bulk-49996"],
        ["1 to 1 of 1", 1, f"{MARKUP}\x1b[2J"],
        0,
        ["1 to 1 of 1", 1, "=1+1;@x"],
    ]
