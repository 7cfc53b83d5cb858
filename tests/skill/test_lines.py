import random

import pytest

from skillreducer.skill.lines import Effort, LineIndex


@pytest.mark.parametrize("seed", range(5))
def test_matches_are_those_of_a_plain_search_after_any_edits(seed):
    rng = random.Random(seed)

    def some(size):
        return [rng.choice(["", "a", "b", str(rng.randrange(3_000))]) for _ in range(size)]

    lines = some(2_500)
    index = LineIndex((f"{line} \r\n" for line in lines), Effort())
    for _ in range(60):
        start = rng.choice([0, len(lines), rng.randrange(len(lines))])
        end, new = start + rng.randrange(5), some(rng.randrange(5))
        lines[start:end] = new
        index.splice(start, end, [f"{line}\n" for line in new])
        at = rng.randrange(len(lines))
        for wanted in (lines[at : at + 3], lines[:2], lines[-2:], ["", *lines[:1]], some(2)):
            expected = [at for at in range(len(lines)) if lines[at : at + len(wanted)] == wanted]
            assert index.matches(wanted) == expected


def test_editing_through_a_file_takes_effort_in_step_with_its_length():
    def spent(sections):
        effort = Effort()
        index = LineIndex([line for at in range(sections) for line in ("", f"## {at}", "", "Text")], effort)
        for at in range(3, 4 * sections, 4):
            index.splice(at, at + 1, ["Pointer"])
            assert index.matches(index.lines[at - 3 : at + 1]) == [at - 3]
        return effort.spent

    assert spent(5_000) < 11 * spent(500)
