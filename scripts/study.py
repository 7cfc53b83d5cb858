"""The behaviour study on held-out skills: compress with both engines, then evaluate beside baselines.

    python scripts/study.py heldout/skills --work DIR --model SPEC

Exits 4 while `exchange:` waits for answers; run it again to go on. The results land in DIR.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections import defaultdict
from functools import partial
from itertools import zip_longest
from pathlib import Path

from labelled import HELD_OUT, by_hash, rows
from pointer_use import pointer_use

from skillreducer.agent.evals import author_tasks
from skillreducer.errors import Exit, Waiting
from skillreducer.evaluation import read_results
from skillreducer.models.concurrency import run_all
from skillreducer.models.model import open_model
from skillreducer.skill.skill import read_skill
from skillreducer.skill.tokens import count

SKILLS, TASKS, REPEATS = 32, 3, 2
BODY_TOKENS = range(1_500, 5_001)
MAX_REFERENCE_TOKENS = 12_000
BASELINES = ("truncate", "random", "rewrite")


def chosen(tree: Path) -> list[Path]:
    """Skills with enough of their authors' tasks, taken from each repository in turn, in order of hash."""
    files = by_hash((tree,))
    eligible = defaultdict(list)
    for row in sorted(rows(HELD_OUT / "manifest.jsonl"), key=lambda row: row["sha256"]):
        if row["repo"] == "aiskillstore/marketplace":
            continue  # its skills are copies without their evals
        skill = read_skill(files[row["sha256"]])
        references = [
            path for path in skill.files if path.endswith(".md") and not path.startswith(("eval", "SKILL"))
        ]
        if (
            count(skill.body) in BODY_TOKENS
            and len(author_tasks(skill).tasks) >= TASKS
            and sum(count(skill.files[path].decode()) for path in references) <= MAX_REFERENCE_TOKENS
        ):
            eligible[row["repo"]].append(files[row["sha256"]].parent.relative_to(tree))
    in_turn = zip_longest(*(eligible[repo] for repo in sorted(eligible)))
    return [folder for turn in in_turn for folder in turn if folder][:SKILLS]


def skillreducer(work: Path, *arguments: str | Path, output: str | None = None) -> None:
    command = [sys.executable, "-m", "skillreducer", *map(str, arguments)]
    done = subprocess.run(command, cwd=work, stdout=subprocess.PIPE if output else None, check=False)
    if done.returncode not in (Exit.DONE, Exit.SOME_FAILED):
        raise SystemExit(done.returncode)
    if output:
        (work / output).write_bytes(done.stdout)


def compress(tree: Path, skills: list[Path], work: Path, name: str, *options: str) -> None:
    if (work / f"{name}.json").exists():
        return
    source = work / "without-evals"
    for repository in {folder.parts[0] for folder in skills}:
        if not (source / repository).exists():
            shutil.copytree(tree / repository, source / repository, ignore=shutil.ignore_patterns("eval*"))
    paths = [source / folder for folder in skills]
    skillreducer(work, "compress", *paths, "--out", name, "--json", *options, output=f"{name}.json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument(
        "--model", action="append", required=True, help="the first also compresses and grades"
    )
    parser.add_argument("--compress-only", action="store_true")
    arguments = parser.parse_args()
    tree, work = arguments.tree.resolve(), arguments.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    skills = chosen(tree)
    compress(tree, skills, work, "model", "--model", arguments.model[0])
    if arguments.compress_only:
        return
    compress(tree, skills, work, "built-in")
    options = [
        *(f"--model={model}" for model in arguments.model),
        *(f"--variant={name}={name}" for name in ("built-in", "model")),
        *(f"--baseline={name}" for name in BASELINES),
        *(f"--tasks={TASKS}", f"--repeats={REPEATS}", "--scores=scores.json", "--html=study.html", "--json"),
    ]
    skillreducer(work, "evaluate", *(tree / folder for folder in skills), *options, output="results.json")
    os.chdir(work)  # where an `exchange:` folder is
    judge, results = open_model(arguments.model[0]), read_results(work / "results.json")
    engines = ("built-in", "model")
    try:
        uses = run_all(partial(pointer_use, judge, results, engine, work / engine) for engine in engines)
    except Waiting as waiting:
        print(waiting, file=sys.stderr)
        raise SystemExit(Exit.WAITING) from None
    (work / "pointer-use.json").write_text(json.dumps(dict(zip(engines, uses, strict=True))))


if __name__ == "__main__":
    main()
