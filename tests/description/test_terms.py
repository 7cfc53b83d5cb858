import pytest

from skillreducer.description.terms import terms, terms_among, word_set, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Read_me: PDF-2.0!", ["read", "me", "pdf", "2", "0"]),
        ("CAFE\u0301—“Über”→x 🚀", ["café", "über", "x"]),
        ("用PDF整理会议，好", ["用", "pdf", "整理", "理会", "会议", "好"]),
        ("a\udc80b", ["a", "b"]),
    ],
)
def test_words_in_any_script(text, expected):
    assert words(text) == expected


def test_the_quick_ways_agree_with_the_plain_ones():
    text = (
        "Testing tests: Go, K8s, flies—naïve café’s 数据库迁移 ✅done, and helpful migrations of 日本語text"
    )
    assert word_set(text) == set(words(text)) >= {"naïve", "café", "据库", "done", "text"}
    sought = terms("test go k8s fly migrate naïve 数据 absent helper")
    assert terms_among(sought, text) == sought & terms(text) >= {"test", "go", "migr", "数据"}
