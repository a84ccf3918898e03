import re
from datetime import date
from importlib.resources import files

import pytest

from plumbing.errors import SpecrouteError
from router.settings.catalog import model_info
from router.settings.config import Config, load_config
from router.settings.pool import Entry
from tests.support.needs import ROOT

ENTRY = '[[models]]\nname = "a"\nmodel = "openai/a"\n'


@pytest.fixture
def load(tmp_path):
    def from_text(text, encoding="utf-8"):
        (tmp_path / "specroute.toml").write_bytes(text.encode(encoding))
        return load_config(tmp_path / "specroute.toml")

    return from_text


def test_a_version_1_file_opens_whole():
    path = ROOT / "tests/fixtures/config-v1.toml"
    config = load_config(path)
    assert config.entry("also-local").prices == (0.5, 2.0)
    assert config.routing.classifier == path.parent / "own.joblib"
    assert config.ledger.url == f"sqlite:///{path.parent / 'ledger.sqlite3'}"
    assert (config.lint.rewrite, config.verify.max_attempts, config.server.port) == ("note", 2, 9000)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_windows_files_read_the_same(load, encoding):
    assert load(ENTRY.replace("\n", "\r\n"), encoding).model_dump() == load(ENTRY).model_dump()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[routing]\npass_valeu = 1", "routing.pass_valeu: unknown key (did you mean 'pass_value'?)"),
        ("[lnit]", "lnit: unknown key (did you mean 'lint'?)"),
        ("[lint]\npass_value = 1", "it belongs in [routing]"),
        ('[lint]\nrewrite = "sometimes"', "lint.rewrite: should be 'auto', 'note', 'always' or 'off'"),
        ('[lint]\nignore = ["unbound-nam"]', "lint.ignore: "),
        ('[[models]]\nname = "a"', "models[1].model: is required"),
        ('[models]\nname = "a"', "[[models]]"),
        (ENTRY + "input_price = -1", "models[1].input_price: should be greater than or equal to 0"),
        (ENTRY + "input_price = nan", "models[1].input_price"),
        (ENTRY + 'api_base = "localhost:80"', "models[1].api_base: must be a URL"),
        (ENTRY + 'api_base = "http://localhost:99999/v1"', "models[1].api_base: must have a port"),
        (ENTRY + 'api_base = "http://localhost/v1/chat/completions"', "must end before /chat/completions"),
        (ENTRY + 'api_base = "http://token@localhost/v1"', "must not hold a user"),
        (ENTRY + 'reasoning_effort = ""', "models[1].reasoning_effort"),
        (ENTRY.replace("models", "model"), "model: unknown key (it belongs in [[models]])"),
        ("[server]\nport = true", "server.port: should be a valid integer"),
        (ENTRY * 2, "models[2]: the name 'a' is taken by models[1]"),
        (ENTRY.replace('"a"', '"auto"'), "'auto' is a policy"),
        (ENTRY.replace('"a"', '"a\\r\\nX: y"'), "models[1].name: must be printable"),
        (
            '[routing]\ndefault = "cheep"',
            "routing.default: no entry is named 'cheep' (did you mean 'cheap'?)",
        ),
        ('[ledger]\nurl = "mysql://db"', "ledger.url: must be a path"),
        ("version = 2", "version 2 is newer"),
        ("[lint", "not valid TOML"),
        ("a = " + "[" * 10_000, "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named(load, text, expected):
    with pytest.raises(SpecrouteError, match=re.escape(expected)):
        load(text)


@pytest.mark.parametrize("key", ["api_key", "api_key_env", "api_base"])
def test_a_pasted_secret_is_not_repeated(load, key):
    with pytest.raises(SpecrouteError) as caught:
        load(f'{ENTRY}{key} = "sk-secret-123"')
    assert key in str(caught.value)
    assert "secret-123" not in str(caught.value)


@pytest.mark.parametrize("secret", ["gsk_" + "Ab1cD" * 8, "hf_" + "aBcDe" * 7, "c0ffee12" * 4])
def test_a_key_that_could_be_a_variables_name_is_refused(load, secret):
    with pytest.raises(SpecrouteError, match="not the secret itself"):
        load(f'{ENTRY}api_key_env = "{secret}"')


@pytest.mark.parametrize("name", ["AZURE_OPENAI_EASTUS2_PRODUCTION_KEY", "myCompanyOpenAiProductionKey"])
def test_a_long_name_is_no_key(load, name):
    assert load(f'{ENTRY}api_key_env = "{name}"').models[0].key_variable == name


def test_an_unknown_users_home_is_left_for_the_reader_of_the_file_to_report(load):
    assert load('[routing]\nclassifier = "~no-such-user/a.joblib"').routing.classifier.name == "a.joblib"


def test_the_commented_example_shows_the_defaults_and_every_line_of_it_is_valid(load):
    example = files("router.settings").joinpath("specroute.example.toml").read_text()
    assert load(example).model_dump() == Config().model_dump()
    uncommented = load(re.sub(r"^# (?=\w+ = |\[\[)", "", example, flags=re.MULTILINE))
    assert uncommented.entry("local").context_window == 32768
    assert (uncommented.lint, uncommented.verify) == (Config().lint, Config().verify)


def test_the_file_is_found_here_or_by_variable(load, tmp_path, monkeypatch):
    load(ENTRY)
    monkeypatch.chdir(tmp_path)
    assert load_config().models[0].name == "a"
    monkeypatch.setenv("SPECROUTE_CONFIG", str(ROOT / "tests/fixtures/config-v1.toml"))
    assert load_config().models[0].name == "local"


def test_keys(monkeypatch):
    assert Entry(name="a", model="openai/a", api_base="http://127.0.0.1:9").has_key()
    claude = Entry(name="a", model="claude-anything")
    assert (claude.key_variable, claude.has_key()) == ("ANTHROPIC_API_KEY", False)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "set")
    assert claude.has_key()


def test_the_default_pool_is_listed_and_priced():
    for entry in Config().models:
        assert min(entry.prices) > 0
        assert entry.takes_tools


def test_the_catalog_knows_ids_with_and_without_their_prefix():
    assert model_info("openai/o1").retires == model_info("o1").retires == date(2026, 10, 23)
    assert model_info("anthropic/o1") is None
    assert model_info("search_context_cost_per_query") is None
