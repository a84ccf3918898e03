import re
import threading
import time

import pytest

from linter.prompts.find import find_test_files
from linter.prompts.searching import SLICE, search
from tests.support.clients import RAW


@pytest.mark.parametrize("place", [0, SLICE - 2, SLICE, 3 * SLICE + 1])
def test_a_match_is_whole_wherever_the_slices_end(place):
    text = " " * place + "a" * SLICE + " " * SLICE
    assert search(re.compile("a+"), text).span() == (place, place + SLICE)


def test_the_end_of_a_slice_is_not_the_end_of_the_text():
    assert search(re.compile(r"ba*+\Z"), "b" + "a" * 2 * SLICE + "!") is None


def test_other_threads_run_while_a_long_text_is_searched():
    text, found, turns = "word and more\n" * 100_000 + RAW, [], 0
    searching = threading.Thread(target=lambda: found.extend(find_test_files(text)))
    searching.start()
    while searching.is_alive():
        turns += 1
        time.sleep(0.001)
    assert [file.source for file in found] == [RAW]
    assert turns >= 10
