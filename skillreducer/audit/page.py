"""One self-contained HTML page. Skills travel as JSON data, and only the page's own script may run."""

import heapq
from base64 import b64encode
from collections import defaultdict
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

import msgspec

from skillreducer.audit.findings import RULES
from skillreducer.audit.plots import plots
from skillreducer.audit.results import Audit
from skillreducer.audit.tables import headline, sections
from skillreducer.tables import html_list, html_table

MAX_ROWS = 100_000


def write_html(audit: Audit, file: Path) -> None:
    style, script = ((files(__package__) / name).read_text("utf-8") for name in ("page.css", "page.js"))
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    options = "".join(f"<option>{key}</option>" for key, kind in audit.kinds.items() if kind.skills)
    cut = f"<p>These are the {MAX_ROWS:,} largest; --table writes them all.</p>" * (audit.total > MAX_ROWS)
    page = f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>Skill audit</title><style>{style}</style>
<h1>Skill audit</h1>
<p>{headline(audit)}. Tokens are {audit.tokenizer}. <a href="#skills">Go to the skills</a></p>
<div class="plots">{"".join(plots(audit).values())}</div>
{"".join(map(html_table, sections(audit)))}
{html_list(audit.notes)}
<h2 id="skills">Skills</h2>{cut}
<div class="controls">
<input id="search" type="search" placeholder="Search names, paths and findings" aria-label="Search">
<select id="kind" aria-label="Finding"><option value="">any finding or none</option>{options}</select>
<button id="previous">Previous</button><button id="next">Next</button><span id="status" role="status"></span>
</div>
<div class="scroll"><table id="table"><thead><tr></tr></thead><tbody></tbody></table></div>
<script id="data" type="application/json">{_data(audit)}</script>
<script>{script}</script>
</html>
"""
    file.write_bytes(page.encode())


def _data(audit: Audit) -> str:
    found: defaultdict[str, list[tuple[str, str, int, str]]] = defaultdict(list)
    for each in audit.findings:
        file = each.file.removeprefix(each.skill.rpartition("/")[0] + "/")
        found[each.skill].append((each.id, file, each.line, each.message))
    rows = [
        (
            row.name,
            row.path,
            row.listing_tokens,
            row.body_tokens,
            row.per_run_saving,
            ", ".join(dict.fromkeys(row.description_cut_by + row.body_cut_by)),
            found[row.path],
        )
        for row in heapq.nlargest(MAX_ROWS, audit.skills, key=lambda row: row.body_tokens)
    ]
    data = {"fixes": {key: rule.fix for key, rule in RULES.items()}, "rows": rows}
    return msgspec.json.encode(data).decode().replace("<", "\\u003c")
