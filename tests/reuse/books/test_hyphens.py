import pytest

import gemel
from gemel.reuse.books import read_books
from gemel.reuse.tokens import TokenisedBooks

SOURCE = "Nobody spoke that day.\n\nLanterns remember shipwrecked wanderers."
WHOLE = "My aunt would tell her customers, lanterns\nremember shipwrecked wanderers, and they went home."


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_broken_word_scores_as_the_whole_one_and_keeps_its_place(books, tmp_path, line_end):
    broken = WHOLE.replace("\nremember", f" remem-{line_end}ber")
    (path := tmp_path / "broken.txt").write_bytes(broken.encode())
    one, other = (
        gemel.find_reuse([SOURCE], [target], model=books.model, threads=1, top=1).matches[0]
        for target in (path, WHOLE)
    )
    assert (one.score, one.changes) == (pytest.approx(other.score, abs=0.5), ())
    passage = one.target
    assert broken[passage.start : passage.end] == passage.text
    assert (passage.text, passage.end_line) == (f"lanterns remem-{line_end}ber shipwrecked wanderers", 2)


@pytest.mark.parametrize(
    ("text", "others", "count"),
    [
        ("remem-  \n\n  ber", "so", 1),
        ("Erinne¬\nrung Erinne=\nrung REMEM-\nBER", "so", 3),
        ("in\xad\nform", "in form", 1),
        ("in-\ncompre-\nhensible", "so", 1),
        ("gear-\ncase", "a gear-case", 2),
        ("in-\nform", "inform in form", 1),
        ("ship-\nwrecked shipwreck-\ned", "ship wrecked", 2),
        ("Berlin-\nDresden 1914-\n18", "so", 4),
        ("wait--\nno, wait -\nno", "so", 4),
    ],
)
def test_a_broken_word_is_one_and_a_compound_two(text, others, count):
    assert TokenisedBooks.from_books(read_books([text]), read_books([others])).source_words == count
