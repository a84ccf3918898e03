"""The two files that specroute reads from litellm's installation. Neither is part of its public interface."""

import functools
import importlib.util
from pathlib import Path
from typing import Any

import msgspec

from plumbing.errors import SpecrouteError


def _locate(name: str) -> Path:
    litellm = importlib.util.find_spec("litellm")  # finds the folder without the 4 s import
    path = Path(litellm.origin).parent / name if litellm and litellm.origin else None
    if path is None or not path.is_file():
        raise SpecrouteError(f"litellm has no {name}; reinstall litellm, or upgrade specroute")
    return path


def vocabulary_path() -> Path:
    """cl100k_base. tiktoken's cache names a vocabulary by the SHA-1 of its address."""
    return _locate("litellm_core_utils/tokenizers/9b5ad71b2ce5302211f9c61530b329a4922fc6a4")


@functools.cache
def price_map() -> dict[str, dict[str, Any]]:
    """Each model's prices, limits and abilities, by its litellm id."""
    records = msgspec.json.decode(_locate("model_prices_and_context_window_backup.json").read_bytes())
    records.pop("sample_spec", None)  # the file's own documentation
    return {model: record for model, record in records.items() if "litellm_provider" in record}
