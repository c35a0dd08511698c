import pytest

from statecheck.text.language import is_foreign


@pytest.mark.parametrize(
    "text", ["I've moved $202 to savings.", "Zoë: 12", "We’ve booked Los Angeles for you and the team."]
)
def test_english_is_not_foreign(text):
    assert not is_foreign(text)


@pytest.mark.parametrize("text", ["Dein Guthaben ist 40 €.", "J'ai envoyé le colis.", "残高は40円です。"])
def test_other_languages_are(text):
    assert is_foreign(text)
