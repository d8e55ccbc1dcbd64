import sqlite3

import pytest

from scouting.notation.names import identifier, quote, quote_text
from scouting.notation.words import singular, stem


@pytest.mark.parametrize(
    "forms", ["city cities", "class classes", "box boxes", "movie movies", "person people"]
)
def test_a_noun_meets_its_plural(forms):
    assert len(set(map(singular, forms.split()))) == len(set(map(stem, forms.split()))) == 1


@pytest.mark.parametrize("forms", ["ship shipped shipping", "carry carries carried", "rate rated ratings"])
def test_a_verb_meets_its_tenses(forms):
    assert len(set(map(stem, forms.split()))) == 1


@pytest.mark.parametrize("name", ["plain", "order", "two words", 'a "b"', "it's", "2019", "金额"])
def test_sqlite_reads_back_what_was_quoted(name):
    query = f"SELECT {identifier(name)} FROM (SELECT {quote_text(name + '!')} AS {quote(name)})"
    assert sqlite3.connect(":memory:").execute(query).fetchall() == [(name + "!",)]
