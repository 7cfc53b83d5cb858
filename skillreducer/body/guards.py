"""Text that stays in SKILL.md whatever a classifier thinks of it."""

import re

from skillreducer.skill.markdown import Block
from skillreducer.skill.markers import kept_blocks
from skillreducer.skill.placeholders import placeholders
from skillreducer.skill.skill import Skill
from skillreducer.skill.structure import ties

_SHOUTED = re.compile(r"NEVER|MUST\b|ALWAYS\b|DO NOT|DON'T|(?:CRITICAL|IMPORTANT|WARNING)\W{0,4}:|FORBIDDEN")
_IN_A_COMMENT = re.compile(r"(?:#|//|--|/\*) ?(?:\w+: )?(?:never|do not|don't|you must) (?!do th)", re.I)
# The full pattern is tried only on text that holds one of these, which spares most blocks the search.
_HINT = re.compile(
    r"n(?:o(?<!\wno)|not|['’]t|ever|unca|ie|ão|icht|e pas)|must|always|before|bidden|prohib|proib"
    r"|without|only|avoid|jam|interd|verbot|vietat|mai |asla|yasak"
)
_CLAUSE_START = r"(?:^|[.;:!?,—–(|] |[-*+>] |[(*_\"“]|\d[.)] |\b(?:and|but|so|then|please|you|should) )"
_RULE = re.compile(
    rf"{_CLAUSE_START}(?:do not|don['’]t|always|avoid)\b"
    r"|\b(?:never|must|mustn['’]t|shall not|should not|shouldn['’]t|you (?:may not|cannot|can['’]t)"
    r"|may (?:not|only) be|only [\w ]{1,40} (?:may|is allowed|are allowed)|under no circumstances?"
    r"|(?:at|on|in) no (?:point|time|account|case|event)|no(?:body| one| \w+) (?:may|should|is to)"
    r"|(?:is|are) not (?:to be|allowed|permitted)|(?:is|are|strictly) (?:forbidden|prohibited)"
    r"|(?:ask|confirm|check with|stop|approval|permission|confirmation)\b[^.]{0,40}\bbefore"
    r"|(?:without|only (?:with|after)) (?:\w+ ){0,3}(?:approval|permission|confirmation|consent|asking)"
    r"|nunca|jamás|jamais|ne pas|no debes?|não deve|prohibido|proibido|interdit|niemals|verboten"
    r"|darf nicht|non \w+ mai|vietato|nooit|nigdy|nie wolno|asla|yasak)\b"
)
_OTHER_SCRIPTS = re.compile(
    r"禁止|严禁|嚴禁|不得|不要|切勿|请勿|請勿|绝不|絕不|不可以?[^用能见]|不能|不允许|不准|必须|必須"
    r"|务必|絶対|必ず|ないこと|ないで"
    r"|てはいけ|てはなら|금지|반드시|절대|마세요|하지 않는다|никогда|нельзя|запрещ|обязательно"
    r"|không được|⛔|🚫"
)
_BINDING_HEADING = re.compile(
    r"\b(?:output|response|report|answer|reply|deliverable|result)s?\b.{0,24}\b(?:format|template"
    r"|structure|contract|schema)"
    r"|^\W*(?:output|required output|format|rules?|hard rules|constraints|guardrails)\W*$"
    r"|\b(?:never|do not|don['’]ts?|must|mandatory|forbidden|prohibited|non-negotiable)\b"
    r"|^\W*(?:security|safety)(?: considerations| notes| rules)?\W*$|^\W*(?:gotchas|warnings?)\W*$"
    r"|rationali[sz]ations|red flags"
    r"|输出格式|輸出格式|出力形式|出力フォーマット|출력 형식|禁止|红线",
    re.I,
)
_REQUIRED_FORMAT = re.compile(
    r"exactly (?:like|as|this|these|the following)|this exact|(?:every|each) (?:\w+ )?(?:run|reply"
    r"|response|answer|report)\b"
    r"|(?:respond|reply|answer|report|output|present)\b[^.\n]{0,50}\b(?:this|following) (?:format"
    r"|template|structure|form|layout)"
)
_FILE_NAME = re.compile(r"(?<![\w.-])[\w.-]+\.md\b|references?/")
_FOOTNOTE = re.compile(r"\[\^[\w-]+\]")
_SUPPLEMENTARY_TAGS = re.compile(
    r"details|summary|div|p|a|b|i|table|t[dhr]|.*example.*|good|bad|code|pre|kbd|su[bp]"
)


def states_rule(text: str) -> bool:
    """Whether prose forbids or demands something."""
    lower = " ".join(text.lower().replace("**", "").split())  # however it is wrapped or stressed
    return bool(
        _SHOUTED.search(text)
        or (_HINT.search(lower) and _RULE.search(lower))
        or (not text.isascii() and _OTHER_SCRIPTS.search(lower))
    )


def is_binding_heading(title: str) -> bool:
    return bool(_BINDING_HEADING.search(title))


def fixed_blocks(skill: Skill) -> dict[int, str]:
    """Blocks that would stop working, or that the author wants left, if moved: by index, with the reason."""
    document = skill.document
    fixed: dict[int, str] = {}
    if _FOOTNOTE.search(skill.body) or placeholders(skill, skill.body):
        for index, block in enumerate(document.blocks):
            if placeholders(skill, block.text):
                fixed[index] = "holds a placeholder that is expanded only in SKILL.md"
            elif block.kind != "code" and _FOOTNOTE.search(block.text):
                fixed[index] = "holds a footnote"
    lines = [lines.start for lines in document.definitions.values()]
    lines += [link.line for link in document.links if link.column is None and not link.label]
    fixed |= {document.block_at(line): "holds a link that could not be mended" for line in lines}
    for tie in ties(document):
        if not tie.tag:
            fixed |= dict.fromkeys(range(tie.first, tie.last + 1), "a code fence here is not closed properly")
    if not skill.description:
        first = next((index for index, block in enumerate(document.blocks) if block.kind == "paragraph"), 0)
        fixed[first] = "stands in for the missing description"
    return fixed | dict.fromkeys(kept_blocks(document), "marked to be kept")


class Guards:
    """Why a block may not move verbatim. Rules are looked for only in blocks that are asked about."""

    def __init__(self, skill: Skill) -> None:
        self._document = skill.document
        self._reasons = fixed_blocks(skill)
        self._own_files = {path.rpartition("/")[2] for path in skill.files if path != skill.file_name}
        for tie in ties(self._document):
            if tie.last > tie.first and not _SUPPLEMENTARY_TAGS.fullmatch(tie.tag):
                self._reasons.setdefault(tie.first, f"is set apart by <{tie.tag}> tags")

    def reason(self, index: int) -> str | None:
        return self._reasons.get(index) or self._read(self._document.blocks[index])

    def _read(self, block: Block) -> str | None:
        text = block.text
        if block.kind == "code":
            return "holds a prohibition" if _SHOUTED.search(text) or _IN_A_COMMENT.search(text) else None
        if states_rule(text):
            return "states a rule"
        if block.kind == "paragraph" and _REQUIRED_FORMAT.search(text.lower()):
            return "gives a required format"
        if ".md" in text and any(name in self._own_files or "/" in name for name in _FILE_NAME.findall(text)):
            return "points to another file"
        return None
