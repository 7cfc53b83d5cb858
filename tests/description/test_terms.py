import pytest

from skillreducer.description.terms import words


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
