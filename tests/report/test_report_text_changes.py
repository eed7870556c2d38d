import random
from difflib import SequenceMatcher

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_evalr_decision.report.comparison import text_changes
from pytest_evalr_decision.report.comparison.text_changes import changes, marked

texts = st.lists(st.sampled_from(["a ", "b ", "cd", ". ", "\n", "漢", "a b a b "]), max_size=90).map("".join)


def changed(before, after):
    return [(piece.before.strip(), piece.after.strip()) for piece in changes(before, after) if piece.changed]


def words(count, seed, vocabulary=500):
    chance = random.Random(seed)
    return [f"w{chance.randrange(vocabulary)}" for _ in range(count)]


@given(texts, texts)
def test_the_pieces_make_up_both_texts_and_what_is_unmarked_is_alike(before, after):
    pieces = changes(before, after)
    assert ("".join(p.before for p in pieces), "".join(p.after for p in pieces)) == (before, after)
    assert all("".join(p.before.split()) == "".join(p.after.split()) for p in pieces if not p.changed)
    assert changed(before, before) == []


def test_marks_words_and_in_chinese_characters():
    assert changed("A refund takes five days.", "A refund takes nine days.") == [("five", "nine")]
    assert changed("I can't help with that", "I can help with that") == [("can't", "can")]
    assert changed("退款需要五个工作日", "退款需要九个工作日") == [("五", "九")]


def test_a_long_text_shows_its_few_changes():
    old = words(20_000, 1)
    new = [*old[:5_000], "NEW", *old[5_001:12_000], *old[12_500:19_000], "MORE", *old[19_000:]]
    found = changed(" ".join(old), " ".join(new))
    assert [(len(was.split()), now) for was, now in found] == [(1, "NEW"), (500, ""), (0, "MORE")]
    _, after = marked(" ".join(old), " ".join(new), 600)
    assert [span.text.strip() for span in after if span.changed] == ["NEW", "MORE"]
    assert sum(len(span.text) for span in after) < 620


@pytest.mark.parametrize("vocabulary", [2, 500, 10**6])
def test_difflib_sees_only_short_stretches(monkeypatch, vocabulary):
    lengths = []

    def matcher(junk, old, new):
        lengths.append(max(len(old), len(new)))
        return SequenceMatcher(junk, old, new)

    monkeypatch.setattr(text_changes, "SequenceMatcher", matcher)
    same = " ".join(f"same{n}" for n in range(9))
    changes(*(f"{word} {same} {' '.join(words(5_000, word, vocabulary))}" for word in ("old", "new")))
    assert 0 < max(lengths) <= 60
