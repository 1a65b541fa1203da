import pytest
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from tokengeo.config.loading import read_text
from tokengeo.errors import UserError
from tokengeo.text_files import decoded

WESTERN = "Wie groß ist ½ der Tür? “Très” – 5 €\n"


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_text_in_unicode_comes_back(text, encoding):
    assert decoded(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "text", ["1. e4 e5 ½-½", "encoding: cp1252 é", "Ã©\x1b[0m", "±∓⩲⩱∞□†‡", "A stray null\0\n"]
)
def test_utf_8_is_never_turned_down_for_its_looks(text):
    assert decoded(text.encode()) == text


@pytest.mark.parametrize("ending", ["", ".gz", ".bz2", ".xz", ".zst"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_a_file_as_people_save_it(tmp_path, encoding, ending):
    with xopen(tmp_path / f"a{ending}", "w", encoding=encoding, newline="\r\n", threads=0) as file:
        file.write(WESTERN)
    assert read_text(tmp_path / f"a{ending}") == WESTERN


@pytest.mark.parametrize("ending", [".gz", ".bz2", ".xz", ".zst"])
def test_a_damaged_file_is_named(tmp_path, ending):
    (tmp_path / f"a{ending}").write_text(WESTERN)
    with pytest.raises(UserError, match=f"a{ending}: it is damaged"):
        read_text(tmp_path / f"a{ending}")
