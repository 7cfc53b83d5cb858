import pytest

from skillreducer.body.rules import states_rule

# One for each wording, so that the quick first look hides none of them from the full pattern.
WORDINGS = """
    do not, don't, don’t, always, avoid, never, must, mustn't, shall not, should not, shouldn't, you may not,
    you cannot, you can't, may not be, may only be, only staff may, under no circumstances, at no point,
    nobody may, no one should, is not allowed, are forbidden, strictly prohibited, ask before,
    without approval, only with consent, nunca, jamás, jamais, ne pas, no debes, não deve, prohibido,
    proibido, interdit, niemals, verboten, darf nicht, non usare mai, vietato, nooit, nigdy, nie wolno,
    asla, yasak
"""


@pytest.mark.parametrize("wording", [each.strip() for each in WORDINGS.split(",")])
def test_each_wording_of_a_rule_is_found(wording):
    assert states_rule(f"{wording.capitalize()}.")


@pytest.mark.parametrize("text", ["Note the known nodes.", "It is not large.", "Mustard is yellow."])
def test_plain_prose_is_no_rule(text):
    assert not states_rule(text)
