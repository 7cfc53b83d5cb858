"""Stage two with the classifier's answers given, so that these tests outlive any retraining."""

import pytest

from skillreducer.body.classifier import Need
from skillreducer.body.moving import divide
from skillreducer.body.phrases import PHRASES, language_of
from skillreducer.body.planning import Caution
from skillreducer.body.pointers import Signpost
from skillreducer.body.sections import split_sections
from skillreducer.engine import Job
from skillreducer.options import STAGES, Options
from skillreducer.skill.candidate import build
from skillreducer.skill.skill import Skill

HEAD = (
    "---\nname: ferry\ndescription: Keeps ferries going.\n---\n\n# Ferry\n\n## Method\n\n"
    + "Check the oil. " * 300
    + "\n\n"
)
STORY = "The harbour was dredged in spring and the boats came back to their old berths. " * 12
CORE, SOMETIMES, RARELY = Need(0.95, 0, "rule"), Need(0.02, 0.1, "example"), Need(0.02, 0.9, "background")


def split(body, need=SOMETIMES, core=("Ferry", "Method")):
    """SKILL.md after its first sections, and the new files."""
    skill = Skill("SKILL.md", {"SKILL.md": (HEAD + body).encode()})
    sections = split_sections(skill.document, "cl100k_base")
    needs = [CORE if section.title in core else need for section in sections]
    edits = divide(Job(skill, Options(), STAGES), sections, needs, Caution()).edits
    result = build(skill, None, edits)
    files = {path: content.decode() for path, content in result.changes.items() if path != "SKILL.md"}
    return result.skill.text.removeprefix(HEAD), files


def test_a_section_moves_verbatim_behind_a_pointer_under_its_heading():
    body = f"## Winter crossings\n\n{STORY}\n"
    assert split(body) == (
        "## Winter crossings\n\nIf the task involves Winter crossings, first read "
        "[the instructions](references/winter-crossings.md).\n",
        {"references/winter-crossings.md": body},
    )


@pytest.mark.parametrize(
    "rule",
    [
        "Never sail in fog.",
        "The mate must sign the log.",
        "It was a long winter. Do **not** refuel at night.",
        "Passengers board first; do\nnot load lorries before them.",
        "Under no circumstances is the ramp lowered at sea.",
        "Only the captain may open the bow door.",
        "Ask the harbour master before changing berth.",
        "Refunds are not permitted after departure.",
        "雾天禁止出航。",
        "Nunca navegues con niebla.",
        "Nigdy we mgle.",
        "Lorries cannot board at night; you cannot overrule this.",
        "**Critical**: the ramp is slippery.",
        "> ⚠️ **Warning:** the ramp is slippery.",
        "> [!CAUTION]\n> The ramp is slippery.",
        "Reply in the following\nformat:\n\n```\nShip: <name>\n```",
        "The route is $ARGUMENTS today.",
        "Today: !`date`",
        "```sh\n# never run this at sea\nflush-tanks\n```",
        "Reply in the following format:\n\n```\nShip: <name>\n```",
        "<critical>\n\nCount the life jackets.\n\n</critical>",
        "See references/tides.md for the tables.",
        "See References/TIDES.MD for the tables.",
    ],
)
def test_a_buried_rule_stays_under_its_heading_while_the_rest_moves(rule):
    text, files = split(f"## Examples\n\n### Calm\n\n{STORY}\n\n### Rough\n\n{STORY}\n\n{rule}\n\n{STORY}\n")
    assert text.endswith(f"### Rough\n\n{rule}\n")
    assert STORY not in text
    assert [content.count(STORY) for content in files.values()] == [3]


@pytest.mark.parametrize(
    "heading",
    [
        "Output format",
        "Report template",
        "Step 3: Refuel",
        "Security considerations",
        "Common rationalizations",
        "输出格式",
        "Advanced tips",
    ],
)
def test_formats_steps_and_headings_without_a_condition_stay(heading):
    assert split(f"## {heading}\n\n{STORY}\n")[1] == {}


def test_a_heading_that_is_no_noun_phrase_is_quoted():
    assert 'If the task involves "Use the winch", first' in split(f"## Use the winch\n\n{STORY}\n")[0]


def test_a_name_that_is_cut_short_ends_on_a_word_that_says_something():
    files = split(f"## Crossings in winter storms and in the fog\n\n{STORY}\n")[1]
    assert list(files) == ["references/crossings-in-winter-storms.md"]


def test_line_endings_do_not_change_the_language():
    text = "a\n" * 2_300 + "出航前检查机油。" * 50
    assert language_of(text.replace("\n", "\r\n")) == language_of(text) == "zh"


def test_an_optional_step_may_move():
    assert list(split(f"## Step 3: Refuel (optional)\n\n{STORY}\n")[1]) == ["references/refuel-optional.md"]


def test_nothing_moves_where_the_pointer_and_the_read_cost_more():
    assert split("## Winter crossings\n\nThey are slower.\n")[1] == {}
    assert split(f"## Winter crossings\n\n{STORY}\n", Need(0.44, 0, "rule"))[1] == {}


def test_setext_and_duplicate_headings_get_a_file_each():
    text, files = split(f"Tides\n-----\n\n{STORY}\n\nTides\n-----\n\n{STORY}\n")
    assert sorted(files) == ["references/tides-2.md", "references/tides.md"]
    assert text.count("Tides\n-----\n\nIf the task") == 2


def test_a_tag_pair_across_sections_moves_whole():
    body = f"## Tides\n\n<examples>\n\n{STORY}\n\n## Currents\n\n{STORY}\n\n</examples>\n"
    assert split(body)[1] == {"references/tides.md": body}


def test_rarely_needed_text_shares_one_file():
    text, files = split(f"## History\n\n{STORY}\n\n## Method\n\nSail.\n\n## Credits\n\n{STORY}\n", RARELY)
    assert list(files) == ["references/background.md"]
    assert text.count("(references/background.md)") == 2


def test_subsections_that_stay_keep_their_parent():
    body = f"## Engines\n\n### Diesel\n\n{STORY}\n\n### Electric\n\n{STORY}\n\n### Method\n\nListen.\n"
    text, _ = split(body)
    assert text.startswith("## Engines\n\nIf the task involves ")
    assert "Diesel" in text and "Electric" in text
    assert text.endswith("\n\n### Method\n\nListen.\n")


def test_a_heading_in_a_pointer_is_plain_words():
    text, _ = split(f"## Tides\n\n### `@x` [a](b.txt) <i>!</i> | *\n\n{STORY}\n")
    assert "If the task involves x a, first read" in text


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "Check the oil — and the belts."),
        ("en", "Kalkıştan önce yağı da kontrol et, para ile ödeme yap."),
        ("en", "Il livello del motore è basso: controlla con una lampada, per es. la torcia."),
        ("zh", "出航前检查机油，这个步骤很重要。"),
        ("zh-Hant", "出航前檢查機油，這個步驟很重要。"),
        ("ja", "出航の前にオイルを確認する。"),
        ("ko", "출항 전에 오일을 확인한다."),
        ("es", "Revisa el aceite y los frenos con una lámpara."),
        ("pt", "Não saia sem ver os freios com uma lâmpada."),
        ("fr", "Vérifie les freins avec une lampe dans le port."),
        ("de", "Prüfe das Öl und die Bremsen mit Licht."),
        ("ru", "Проверьте тормозы и объём масла."),
    ],
)
def test_pointers_speak_the_skills_language(language, text):
    assert language_of(text) == language
    for role in ("task", "trouble", "example", "setup", "lookup", "background", "scope"):
        for topics in ([], ["A", "B"]):
            pointer = Signpost(role, "Tides", topics, titled=True).pointer("references/x.md", language)
            assert "](references/x.md)" in pointer
            assert "{" not in pointer
    assert language in PHRASES
