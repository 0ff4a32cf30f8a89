import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onnx_conformance.formats.commands import shell_command
from onnx_conformance.formats.escaping import one_line


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@given(st.lists(st.text(st.sampled_from("a7 \t\n'\"\\$`!*é\x1b\xa0\u202e-"), max_size=6), min_size=1))
def test_a_shell_reads_back_the_words_of_a_printed_command(words):
    line = one_line(shell_command(["printf", "%s\\0", *words], windows=False))
    assert subprocess.check_output(["bash", "-c", line]).decode().split("\0")[:-1] == words


def test_windows_gets_double_quotes_around_what_its_shells_would_read():
    words = ["run", "C:\\cases", "C:\\my cases\\", "^a&b$", 'say "so"']
    assert shell_command(words, windows=True) == r'run C:\cases "C:\my cases\\" "^a&b$" "say \"so\""'
