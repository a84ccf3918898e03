import pytest

from router.solving.masking import Mask
from router.solving.task import Task
from router.verify.verdict import Failure, Verdict
from router.verify.verifier import Verifier
from tests.support.benching import write_files

TEST = "import a from './a';\ntest('a', () => expect(a()).toBe(1));\n"


@pytest.fixture
def mask_of(tmp_path):
    def make(files=()):
        test = write_files(tmp_path, {"a.test.js": TEST, **dict(files)}) / "a.test.js"
        return Mask(Task(test, TEST, Verifier().locate(test)))

    return make


@pytest.mark.parametrize(
    ("code", "secret"),
    [
        ("DB_PASSWORD = '@'", "Tr0ub4dor&3xyz"),
        ('const dbPassword: string = "@";', 'it\'s \\"$5\\" #ä'),
        ("login({ user: 'ada', pass: '@' });", "a"),
        ('{"client_secret": "@"}', "two words"),
        ("settings['api-key'] = `@`", "zq"),
        ("const stripeKey = process.env.STRIPE_KEY ?? '@';", "zq"),
        ("os.environ.get('SMTP_PWD', '@')", "zq"),
        ("if (password === '@') {}", "zq"),
        ('SECRET_KEY: str = (\n    b"@"\n)', "z\\x00q"),
        ('TOKEN = """@"""', "two\nlines"),
        ("connect(password='@', label='Password')", "zq"),
        ("DBPASS = '@'", "zq"),
        ("const secret = options.a || options.b || '@';", "zq"),
        ("const passwords = ['@'];", "zq"),
        ("headers.set('Authorization', '@');", "zq"),
        ("open('Server=db;User Id=sa;Password=@;')", "z!q9"),
        ("get('/feed?token=@&page=1')", "zq77"),
        ("send('Bearer @')", "zq77zq"),
        ("ADMIN_PIN = @", "40417"),
        ("open('redis://:@')".replace("@", "@\0cache"), "p$w!"),
        ("send('@')", "SG." + "a" * 22 + "." + "b" * 43),
        ("send('@')", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl"),
        ("send(`@`)", f"-----BEGIN PRIVATE KEY-----\n{' ' * 12}bm90IGEga2V5\n-----END PRIVATE KEY-----"),
        ("send('@')", "ghp_" + "a1" * 18),
        ("send('@')", "sk-ant-api03-" + "a1" * 18),
    ],
)
def test_a_secret_is_hidden_whole_and_comes_back(mask_of, code, secret):
    mask, (before, after) = mask_of(), (part.replace("\0", "@") for part in code.split("@"))
    assert mask.hide(before + secret + after) == f"{before}HIDDEN_SECRET_1_{after}"
    assert mask.reveal(f"{before}HIDDEN_SECRET_1_{after}") == before + secret + after


@pytest.mark.parametrize(
    "code",
    [
        "const passwordLabel = 'Your password', tokenType = 'Bearer', sortKey = 'name';",
        "<input key='a' type={hidden ? 'password' : 'text'} />",
        "fetch(url, { credentials: 'include', headers: { Authorization: `Bearer ${token}` } });",
        "const [password, setPassword] = useState(''); press({ key: 'Enter' });",
        "password = f'{salt}-{word}'\nmax_tokens = 4096\nurl = f'pg://me:{word}@db'",
        pytest.param("password" + " " * 100_000 + "eyJ" * 30_000, id="long runs"),
        "expect(screen.getByLabelText('Password:')).toBe('shown');",
    ],
)
def test_code_that_only_speaks_of_secrets_is_left_readable(mask_of, code):
    assert mask_of().hide(code) == code


@pytest.mark.parametrize("code", ["password = 'zq' + 'qz'", "SECRET = (\n    'zq'\n    'qz'\n)"])
def test_a_secret_in_several_strings_is_hidden_in_each(mask_of, code):
    assert mask_of().hide(code) == code.replace("zq", "HIDDEN_SECRET_1_").replace("qz", "HIDDEN_SECRET_2_")


@pytest.mark.parametrize("literal", ['"it\'s"', "r'a\\nb'", "'a${1}'"])
@pytest.mark.parametrize("quote", "'\"`")
def test_an_answer_that_changes_the_quotes_does_not_change_the_secret(mask_of, literal, quote):
    mask = mask_of()
    mask.hide(f"password = {literal}")
    assert mask.reveal(f"password = {quote}HIDDEN_SECRET_1_{quote}") == f"password = {literal}"


def test_a_short_secret_is_hidden_as_a_value_and_not_as_a_word(mask_of):
    hidden = mask_of().hide("test('x', () => check({ password: 'test' }, 'test'));")
    assert hidden == "test('x', () => check({ password: 'HIDDEN_SECRET_1_' }, 'HIDDEN_SECRET_1_'));"


def test_a_stand_in_that_the_file_already_holds_is_not_given_out(mask_of):
    mask, code = mask_of(), "// HIDDEN_SECRET_1_\npassword = 'zq'"
    assert mask.reveal(mask.hide(code)) == code


def test_a_failure_shows_no_secret_of_a_file_that_the_model_never_reads(mask_of):
    mask = mask_of({"a.js": "import './b';", "b.js": "const password = 'swordfish', token = 'k9Xw2mQp77zL';"})
    message = "Received: ada:swordfish and 'k9Xw...77zL'"
    (failure,) = mask.hide_failures(Verdict("failed", failures=(Failure("a", "other", message),))).failures
    assert failure.message == "Received: ada:HIDDEN_SECRET_1_ and '<withheld>...<withheld>'"


@pytest.mark.parametrize("encoded", ["YWRhOnN3b3JkJmZpc2g=", "sword%26fish"])
def test_a_failure_shows_no_secret_in_an_encoded_form(mask_of, encoded):
    verdict = Verdict("failed", failures=(Failure("a", "other", f"Received: Basic {encoded}"),))
    (failure,) = mask_of({"a.js": "const password = 'sword&fish';"}).hide_failures(verdict).failures
    assert failure.message.rstrip("=") == "Received: Basic <withheld>"


@pytest.mark.parametrize(
    "saved",
    [b"TOKEN=open-sesame\n", b"\xef\xbb\xbfTOKEN='open-sesame'\r\n", "TOKEN=open-sesame".encode("utf-16")],
)
def test_a_mask_gives_back_only_what_it_hid(mask_of, monkeypatch, saved):
    monkeypatch.setenv("OTHER_API_KEY", "never-in-the-prompt")
    mask = mask_of({".env.local": saved, ".env": "MODE=development\nDB_PASSWORD=password\n"})
    assert mask.hide("password") == "password"
    hidden = mask.hide("open-sesame in development")
    assert hidden == "HIDDEN_SECRET_1_ in development"
    assert mask.reveal(f"{hidden} HIDDEN_SECRET_2_") == "open-sesame in development HIDDEN_SECRET_2_"
