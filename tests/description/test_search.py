import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillreducer.builtin import BuiltInEngine
from skillreducer.description.cues import EXCLUSION
from skillreducer.description.ddmin import ddmin
from skillreducer.description.rivals import RivalIndex
from skillreducer.description.router import profile, scores
from skillreducer.description.trials import Request, Trials, body_requests
from skillreducer.engine import Job
from skillreducer.options import Budget, Options
from skillreducer.skill.listing import Listing
from skillreducer.skill.markdown import parse
from skillreducer.skill.skill import Skill

FILLER = (
    "It is a comprehensive, powerful and flexible guide that follows best practices and provides "
    "high-quality results in a wide range of situations."
)
WHAT = "Schedules the maintenance of ferry engines."
WHEN = "Use when a gearbox overheats or an inspection is due."


def shorten(description, rivals=(), files=None, options=None):
    text = f"---\nname: ferry-upkeep\ndescription: {json.dumps(description)}\n---\n\n# Upkeep\n"
    skill = Skill("SKILL.md", {"SKILL.md": text.encode(), **(files or {})})
    return (
        BuiltInEngine().propose(Job(skill, options or Options(), ("description",), tuple(rivals))).description
    )


@given(st.integers(0, 40).flatmap(lambda size: st.tuples(st.just(size), st.sets(st.integers(0, size)))))
def test_ddmin_finds_exactly_what_is_needed_and_never_asks_twice(case):
    size, needed = case
    asked = []

    def passes(some):
        asked.append(some)
        return needed <= some

    assert set(ddmin(range(size + 1), passes)) == needed
    assert len(asked) == len(set(asked))


def test_ddmin_removes_large_chunks_first():
    asked = []
    assert ddmin(range(256), lambda some: asked.append(some) or 200 in some) == [200]
    assert len(asked) < 20


def test_filler_goes_and_the_job_and_the_cue_stay():
    assert shorten(f"{WHAT} {FILLER} {WHEN}") == f"{WHAT} {WHEN}"


@pytest.mark.parametrize(
    "sentence",
    [
        "Do not use for hull painting, cabin refits, catering, or ticket sales.",
        "NOT for sailing boats.",
        "For timetables, see ferry-timetable.",
        "Only run it in harbour.",
        "Never orders spare parts.",
        "不要用于船体喷漆。",
        "The result must be comprehensive.",
        "Always a good guide to many things.",
        "For small things, boat-care may be simpler.",
        "Best with the boat-care skill.",
    ],
)
def test_exclusions_limits_orders_and_other_skills_stay(sentence):
    assert shorten(f"{WHAT} {FILLER} {WHEN} {sentence}") == f"{WHAT} {WHEN} {sentence}"


@pytest.mark.parametrize(
    "cue",
    [
        "It should be used any time that a gearbox overheats.",
        "Reach for it if a gearbox overheats.",
        "Triggers on gearbox faults.",
        "Helpful if someone mentions a gearbox.",
    ],
)
def test_a_cue_stays_however_it_is_worded(cue):
    assert cue in shorten(f"{WHAT} {FILLER} {FILLER} {cue}")


def test_an_opening_that_is_worded_as_a_cue_does_not_replace_the_list_of_cases():
    opening = "Use this skill when the user wants to maintain ferry engines."
    cases = 'Use when the user mentions "gearbox" or "inspection."'
    assert shorten(f"{opening} {FILLER} {cases}") == f"{opening} {cases}"


def test_sentences_stay_in_a_language_whose_cues_are_unknown():
    text = "Suunnittelee lauttojen moottorihuollot. Kattava ja monipuolinen opas kaikille. "
    text += "Käytä, kun vaihde kuumenee."
    assert shorten(text) is None


def test_what_separates_twins_stays():
    extra = "It is a general guide to the northern fleet."
    own = f"{WHAT} {FILLER} {extra} {WHEN}"
    twin = Listing("ferry-upkeep-b", own.replace("northern", "southern"))
    assert shorten(own, [twin]) == f"{WHAT} {extra} {WHEN}"


def test_a_copy_beside_it_makes_no_part_dispensable():
    text = (
        f"{WHAT} {FILLER} Use when a gearbox overheats, when a bilge pump fails to start, or when oil leaks."
    )
    copies = [Listing(f"ferry-upkeep-{number}", text) for number in range(2)]
    assert shorten(text, copies) == shorten(text) == text.replace(f" {FILLER}", "")


def test_the_authors_trigger_evals_protect_what_they_need():
    evals = json.dumps([{"query": "read the logbook", "should_trigger": True}]).encode()
    text = f"{WHAT} {FILLER} It draws on old logbooks. {WHEN}"
    assert "logbook" not in shorten(text)
    assert "logbook" in shorten(text, files={"evals/triggers.json": evals})


def test_a_short_description_is_left_alone():
    assert shorten(f"{WHAT} It is a comprehensive and powerful guide to many things. {WHEN}") is None


def test_a_budget_cuts_deeper_but_keeps_the_job_and_the_cue():
    text = f"{WHAT} {WHEN} Use also when crankshafts, injectors, turbochargers or propeller seals rattle."
    assert shorten(text, options=Options(budget=Budget(description_tokens=5))) == f"{WHAT} {WHEN}"


def test_a_test_that_the_name_alone_passes_protects_nothing():
    listing = Listing("ferry-upkeep", f"{WHAT} {WHEN}")
    trials = Trials(listing, [], [Request("ferry upkeep"), Request("the gearbox overheats")])
    assert len(trials) == 1
    assert trials.failure(profile(Listing(listing.name, WHAT))).text == "the gearbox overheats"
    assert trials.failure(profile(listing)) is None


def test_a_near_miss_fails_a_description_that_lost_its_exclusion():
    listing = Listing("ferry-upkeep", f"{WHAT} Not for hull painting.")
    rival = profile(Listing("paint-shop", "Mixes paint."))
    trials = Trials(listing, [rival], [Request("ferry engine hull painting", should_trigger=False)])
    assert trials.failure(profile(listing)) is None
    assert trials.failure(profile(Listing(listing.name, WHAT))).should_trigger is False


def test_requests_come_from_the_bodys_when_to_use_lists():
    body = "## When to use\n\n- A leak\n\nDo not use for:\n\n- Paint\n\n## Steps\n\n- Drain it\n"
    assert body_requests(parse(body)) == [Request("A leak", True), Request("Paint", False)]


def test_the_router_matches_word_forms_and_chinese():
    listings = [Listing("a", "Schedules inspections."), Listing("b", "整理会议纪要。")]
    assert [score > 0 for score in scores("scheduling an inspection", listings)] == [True, False]
    assert [score > 0 for score in scores("帮我写会议纪要", listings)] == [False, True]


def test_the_nearest_rival_is_found_in_a_crowd():
    crowd = [Listing(f"tool{number}", f"Manages project files of kind{number}.") for number in range(500)]
    pair = [
        Listing("a", "Manages project files of ferry gearboxes."),
        Listing("b", "Repairs ferry gearboxes."),
    ]
    assert RivalIndex([*crowd, *pair]).nearest(500)[0] == 501


@pytest.mark.parametrize("ending", ["は対象外", "は除く", "には使わない"])
def test_each_way_to_rule_out_a_use_in_japanese_is_an_exclusion(ending):
    assert EXCLUSION.search(f"全体監査{ending}。")
