"""A text file reads the same in any one encoding, and is refused if it mixes two."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.inhouse import ONE_GPU, collect_env, read, write
from trainrank import decoding
from trainrank.decoding import decode, file_encoding
from trainrank.errors import BadFileError, UserError
from trainrank.files import read_toml
from trainrank.sources.hosts.environment import read_environment_files

WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
WORDS = ["é", "°", "×", "€", "“a”", "’", "\xa0", "Zürich", "µs", "8×H100", "20°C", "1234.5", "±"]
CELLS = st.lists(st.sampled_from(WORDS), min_size=1, max_size=30)
HEADER = b"minutes,provider\n"
UTF8, WINDOWS = "1,Zürich\n".encode(), "1,Genève\n".encode("cp1252")


@settings(max_examples=200)
@given(CELLS, st.sampled_from(",;\t\n"), st.sampled_from(["", "1750000000,700.25\n" * 40]))
def test_short_and_symbol_heavy_text_reads_back(cells, separator, above):
    text = above + separator.join(cells)
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"):
        assert decode(text.encode(encoding)) == text, encoding


@given(CELLS, st.sampled_from(WIDE), st.integers(0, 40))
def test_wide_text_needs_no_byte_order_mark(cells, encoding, rows):
    text = "time,gpu\n" + "1750000000,0\n" * rows + "".join(f"1,{cell}\n" for cell in cells)
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("text", ["„groß“ ü", "8×\xa0H100 é", "payé\xa0€ à", "BM é", "CAFÉ’S é"])
def test_windows_text_may_look_like_something_else(text):
    assert decode(f"{text},8\n".encode("cp1252")) == f"{text},8\n"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late_and_at_the_end_of_a_block(tmp_path, encoding):
    text = "1" * (decoding.BLOCK_BYTES * 2 - 1) + "é\n"
    assert file_encoding(write(tmp_path / "r", text.encode(encoding))) == encoding


def test_joined_files_keep_their_accents(tmp_path):
    marked = b"\xef\xbb\xbf" + HEADER + UTF8
    runs, problems = read(write(tmp_path / "r", HEADER + b"2,bern\n" + marked * 2), ONE_GPU)
    assert ([run["provider"] for run in runs], problems) == (["bern", "zürich", "zürich"], [])


def test_one_stray_byte_does_not_garble_the_other_names(tmp_path):
    runs, (problem,) = read(write(tmp_path / "r", HEADER + UTF8 * 3 + WINDOWS + UTF8), ONE_GPU)
    assert runs == []
    assert problem.startswith("r, line 5: mixes two encodings, UTF-8 and Windows-1252")


@given(
    st.permutations([UTF8, WINDOWS]), st.integers(0, 40), st.integers(0, 40), st.integers(5, 500)
)
def test_mixed_encodings_are_refused_wherever_they_meet(tmp_path_factory, lines, above, gap, size):
    usual, odd = lines
    plain = b"1,bern\n" * gap
    data = usual * above + plain + odd + plain + usual * (40 - above)
    with pytest.raises(BadFileError, match="mixes two") as raised:
        decode(data)
    assert raised.value.line == above + gap + 1
    with pytest.MonkeyPatch.context() as small, pytest.raises(BadFileError, match="mixes two"):  # noqa: PT012
        small.setattr(decoding, "BLOCK_BYTES", size)
        file_encoding(write(tmp_path_factory.getbasetemp() / "mixed", data))


@pytest.mark.parametrize("word", ["東京", "Москва", "Łódź", "🚀", "\ufeff", "μ"])
def test_any_script_is_noticed_beside_a_stray_byte(word):
    with pytest.raises(BadFileError, match="mixes two"):
        decode(WINDOWS + word.encode())


def test_binary_and_cut_files_are_named(tmp_path):
    binary = write(tmp_path / "r", bytes(range(256)) * 9 + UTF8)
    assert "not text" in read(binary)[1][0]
    cut = write(tmp_path / "r", HEADER + UTF8 + UTF8[:4])
    assert "line 3: is cut off within a character" in read(cut)[1][0]


def test_mixed_settings_and_environments_are_a_users_mistake(tmp_path):
    comments = b"# " + UTF8 + b"# " + WINDOWS
    with pytest.raises(UserError, match="line 2: mixes two"):
        read_toml(write(tmp_path / "a.toml", comments))
    with pytest.raises(UserError, match="line 2: mixes two"):
        read_environment_files([write(tmp_path / "env", comments + collect_env().encode())])


def test_options_and_plain_settings_load_no_heavy_library():
    code = (
        "import sys, trainrank.parsing.amounts, trainrank.files; trainrank.files.decode(b'a = 1');"
        "assert not {'chardet', 'numpy', 'pyarrow', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
