"""Time the commit hook against `skillsaw lint`, as whole processes, on one skill among 40.

Usage: python scripts/bench_hook.py --skillsaw PATH [--rounds N]
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import cycle
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples/skills"
SKILLREDUCER = str(Path(sys.executable).with_name("skillreducer"))
SKILL = "skills/release-notes"
SIBLINGS = 39
# Each with its command, the exit code for a new skill, and the project's settings.
CASES = [
    ("hook", "hook", 1, ""),
    ("hook with a token budget", "hook", 1, "budget = { description-tokens = 100, body-tokens = 1400 }"),
    ("compress", "compress", 0, ""),
]


def run(command: list[str], folder: Path, expected: int = 0) -> tuple[float, float]:
    """Seconds on the clock and on the CPU, child processes included."""
    start, before = time.perf_counter(), os.times()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    wall, after = time.perf_counter() - start, os.times()
    if done.returncode != expected:
        sys.exit(f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return wall, after.children_user + after.children_system - before.children_user - before.children_system


def make_repository(root: Path) -> None:
    for number, example in zip(range(SIBLINGS), cycle(sorted(EXAMPLES.iterdir()))):
        name = f"{example.name}-{number}"
        file = shutil.copytree(example, root / "skills" / name) / "SKILL.md"
        file.write_text(file.read_text("utf-8").replace(f"name: {example.name}", f"name: {name}"), "utf-8")
    run([SKILLREDUCER, "compress", "skills"], root)
    run(["git", "init"], root)
    run(["git", "add", "."], root)
    run(["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "commit", "-m", "Start"], root)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skillsaw", default="skillsaw")
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    times: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        root, alone = Path(scratch, "repository"), Path(scratch, "alone")
        # Both programs start from cached bytecode, as they do when installed.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(scratch, "bytecode"))
        make_repository(root)
        shutil.copytree(EXAMPLES / "release-notes", alone / "release-notes")
        for _ in range(1 + arguments.rounds):
            times["skillsaw lint"].append(run([arguments.skillsaw, "lint", "release-notes"], alone))
            for name, program, exit_code, settings in CASES:
                (root / "skillreducer.toml").write_text(settings, "utf-8")
                shutil.rmtree(root / SKILL, ignore_errors=True)
                shutil.copytree(EXAMPLES / "release-notes", root / SKILL)
                run(["git", "add", "."], root)
                command = [SKILLREDUCER, program, f"{SKILL}/SKILL.md"]
                times[f"{name}, new skill"].append(run(command, root, exit_code))
                if not (root / SKILL / ".skillreducer.json").exists():
                    sys.exit(f"{name} did not compress the skill")
                run(["git", "add", "."], root)
                times[f"{name}, compressed skill"].append(run(command, root))

    medians = {
        name: [statistics.median(each) for each in zip(*runs[1:], strict=True)]
        for name, runs in times.items()
    }
    peer_wall, peer_cpu = medians["skillsaw lint"]
    print("| Run | Clock | Against skillsaw | CPU | Against skillsaw |\n|---|--:|--:|--:|--:|")
    for name, (wall, cpu) in medians.items():
        print(f"| {name} | {wall:.2f} s | {wall / peer_wall:.2f} | {cpu:.2f} s | {cpu / peer_cpu:.2f} |")


if __name__ == "__main__":
    main()
