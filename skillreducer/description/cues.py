"""Phrases that tell what part a sentence of a description plays."""

import re

SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[eE]\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)\s+|(?<=[。！？])")

# Says when the skill is the wrong one.
EXCLUSION = re.compile(
    r"\b(?:(?:do(?:es)? not|don['’]t|doesn['’]t|never|should not|must not|not to|cannot) (?:be |auto-?)?"
    r"(?:use|trigger|load|invoke|activate|apply|cover|handle|include|fire|run|select|route|for)\w*"
    r"|not (?:(?:intended|meant|suitable|designed|used|needed) )?(?:for|when|if)"
    r"|skip (?:this|it|for|when|if)|avoid (?:using|for|when)|exclud(?:es|ing)|except|unless|out of scope"
    r"|anti-?triggers?|negative triggers?|no (?:usar|uses?|utilizar)|não (?:us|utiliz)\w+|ne pas utiliser"
    r"|nicht (?:für|verwenden)|не (?:использ|для)\w*)\b"
    r"|不适用|不適用|不用于|不用於|不要|不触发|不负责|不处理|不包括|请勿|使わない|使用しない|対象外|は除く"
    r"|사용하지|제외",
    re.I,
)

# Limits, forbids or redirects: losing it could change what the agent does.
RESTRICTION = re.compile(
    r"\b(?:(?<!if )(?:never|must not|instead|rather than|(?<![\w-])only(?!-)|defer\w* to|belongs? to)\b"
    r"|(?:for|if|to) [^.;]{3,200}?[,:] (?:see|use|prefer|try)\b"
    # Another skill, by its hyphenated name.
    r"|(?:see|use|prefer|to) (?:the )?[`/$]*[a-z]+(?:[-:][a-z0-9]+)+`?"
    r"(?: skill\b| for\b| when\b|(?<=`) to\b|\)|\.?$))"
    r"|(?:^|[;:—,(] ?)(?:but |and )?(?:(?:it )?(?:do|does|will) not|don['’]t|doesn['’]t|not|avoid|skip)\b"
    r"|仅|僅|只在|禁止|不得|而非|のみ|しない",
    re.I,
)

# Gives an order. Unlike a restriction, it often opens a list of cases that can still be shortened.
ORDER = re.compile(r"\b(?:must|always(?!-)|mandatory)\b|必须|必須|务必|務必|[也就均都]应|必ず|반드시", re.I)

# Another skill, by its hyphenated name, whether or not it is installed beside this one.
OTHER_SKILL = re.compile(
    r"-[a-z0-9]+`? (?:is|may be|might be) (?:simpler|better|preferred|a better)\b"
    r"|\bthe `?[a-z]+(?:-[a-z0-9]+)+`? skill\b"
)

# Says when to use the skill.
TRIGGER = re.compile(
    r"\b(?:when(?:ever)?|any ?time|each time|every time|triggers?|triggered|activates?|invoked?|keywords?"
    r"|use (?:this|it|for|to|if|on|after|before|during|proactively|in|with|as)|used (?:for|to|if)"
    r"|(?:be|is) (?:used|loaded|consulted|applied)|^(?:also )?(?:use|load|reach for)"
    r"|appl(?:y|ies) (?:to|for|if)|(?:useful|ideal|best|perfect) for"
    r"|(?:users?|someone|anyone|people|you) (?:\w+ )?(?:ask|want|need|mention|say|request|share|has|have)s?"
    r"|cuando|quando|quand|lorsque|wenn|когда|khi)\b"
    r"|当|當|适用|適用|触发|觸發|用于|用於|时使用|時使用|とき|場合|使う|使用する|トリガー|때|사용|트리거",
    re.I,
)

# A sentence that is plainly there to say so.
PLAIN_TRIGGER = re.compile(
    r"\W*(?:(?:\w+ ){0,4}(?:used?|trigger\w*|activate\w*|invoke\w*|appl(?:y|ies))\b|when(?:ever)?\b"
    r"|当|當|适用|適用)",
    re.I,
)

# Makes sense only after the sentence before it.
FOLLOW_ON = re.compile(
    r"(?:also|additionally|then|or|and|but|so|otherwise|these|those|they|that|each|both|even|likewise|such"
    r"|this (?:includes|means|also|is)|(?:use|trigger|apply) (?:it |this |this skill )?(?:also|even|too)"
    r"|\w+ also)\b|也|同样|同时|此外|然后|また",
    re.I,
)
