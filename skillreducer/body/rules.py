"""Recognising the wording of rules and required formats, in several languages."""

import re

# In this and the comment pattern each alternative opens with a plain character, so the search can skip ahead.
_SHOUTED = re.compile(
    r"NEVER|MUST\b|ALWAYS\b|DO NOT|DON'T|FORBIDDEN|CRITICAL\W{0,4}:|IMPORTANT\W{0,4}:|WARNING\W{0,4}:"
)
# A label or GitHub alert with which the author sets a passage apart, however mildly it is worded.
_CALLOUT = re.compile(
    r"[^\w\n]{0,12}(?:critical|important|warning|caution|danger)(?:[*_]{0,3}:|\]\s*$)", re.I | re.M
)
_IN_A_COMMENT = re.compile(r"(?:#|//|--|/\*) ?(?i:(?:\w+: )?(?:never|do not|don't|you must) (?!do th))")
# The full pattern is tried only on text that holds one of these, which spares most blocks the search.
_HINT = re.compile(
    r"n(?:o(?<!\wno)|not|['’]t|ever|unca|ie|igdy|ão|icht|e pas)|must|always|before|bidden|prohib|proib"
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
    r"|(?:respond|reply|answer|report|output|present)\b[^.]{0,50}\b(?:this|following) (?:format"
    r"|template|structure|form|layout)"
)


def states_rule(text: str) -> bool:
    """Whether prose forbids or demands something."""
    lower = _plain(text)
    return bool(
        _SHOUTED.search(text)
        or (_HINT.search(lower) and _RULE.search(lower))
        or (not text.isascii() and _OTHER_SCRIPTS.search(lower))
    )


def is_binding_heading(title: str) -> bool:
    return bool(_BINDING_HEADING.search(title))


def is_callout(text: str) -> bool:
    return bool(_CALLOUT.match(text))


def code_states_rule(code: str) -> bool:
    return bool(_SHOUTED.search(code) or _IN_A_COMMENT.search(code))


def requires_format(text: str) -> bool:
    return bool(_REQUIRED_FORMAT.search(_plain(text)))


def _plain(text: str) -> str:
    """The same however the text is wrapped or stressed."""
    return " ".join(text.lower().replace("**", "").split())
