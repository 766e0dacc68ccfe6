"""Which of an import's encodings a file is read in."""

import io
import random

import pytest

from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.read.text import encoding_of
from tests.support.grocery import article, catalogue_text

LISTED = ["windows-1250", "iso-8859-2"]
# The Czech ones read as letters in both encodings, so only their statistics tell.
POLISH = "mąka żytnia pączek gąbka masło wędzona kiełbasa żółty ser ogórek bułka dżem ręcznik"
CZECH = "šunka rýže pšeničná hruška višně kaše paštika lžíce třešně mražená oříšky drůbež máslo chléb"


@pytest.mark.parametrize("words", [POLISH, CZECH, POLISH.upper(), CZECH.upper()])
def test_a_hundred_rows_are_read_right_whatever_their_declaration_says(words):
    pick = random.Random(1).sample
    rows = "".join(f"<Item>{' '.join(pick(words.split(), 2))}</Item>" for _ in range(100))
    text = f'<?xml version="1.0" encoding="ISO-8859-2"?><List>{rows}</List>'
    for encoding in (*LISTED, "utf-8"):
        for listed in (LISTED, LISTED[::-1]):
            assert encoding_of(io.BytesIO(text.encode(encoding)), listed) == encoding


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("5 €", "cp1250"), ("Śmietana", "cp1250"), ("Мука", "cp1251"), ("日本語", "shift_jis"), ("čaj", "mac-croatian")],
)
def test_one_named_encoding_is_enough_for_the_shortest_file_and_utf_8_is_still_recognised(text, encoding):
    assert [encoding_of(io.BytesIO(text.encode(one)), [encoding]) for one in (encoding, "utf-8")] == [encoding, "utf-8"]


def test_a_word_that_is_utf_8_by_chance_is_not_misread():
    with pytest.raises(BadFileError, match=r'too short to tell its encoding, with .* or "GĘŚ" in cp1250'):
        encoding_of(io.BytesIO("GĘŚ".encode("cp1250")), ["cp1250"])


async def test_the_run_says_which_encoding_it_chose_or_that_it_cannot_tell(grocer):
    file = grocer.save(catalogue_text([article(1)]), "catalogue.csv", "iso-8859-2")
    await grocer.service()
    assert "read as iso-8859-2" in grocer.hub.command("import", "catalogue", str(file)).stdout
    assert grocer.title(1) == "Żurek śląski 1"
    short = await grocer.catalogue([article(2, Nazwa="Mąka", Kategoria="Inne")], state="failed")
    assert "is too short to tell its encoding" in short.message
    assert '"Mška" in iso-8859-2' in short.message
