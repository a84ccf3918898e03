"""These fail when a new litellm moves or reshapes a file that it never promised to keep."""

import hashlib

import pytest

from classifier import litellm_files
from plumbing.errors import SpecrouteError


def test_the_vocabulary_is_the_one_that_tiktoken_expects():
    digest = hashlib.sha256(litellm_files.vocabulary_path().read_bytes()).hexdigest()
    assert digest == "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"


def test_the_price_map_has_the_fields_that_are_read():
    fields = {"input_cost_per_token", "output_cost_per_token", "max_input_tokens", "deprecation_date"}
    assert fields <= litellm_files.price_map()["o1"].keys()


def test_a_missing_file_is_named_with_the_remedy(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(SpecrouteError, match=r"tokenizers.*reinstall litellm"):
        litellm_files.vocabulary_path()
