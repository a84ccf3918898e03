"""What is known to stop any answer from being judged, before a call is paid for."""

import pytest

from router.verify.verifier import Verifier
from tests.support.verifying import need_verifier

TWO_MODULES = "import f from './f';\nimport { make } from './lib/g';\nconst made = make();\n"
TEST = "test('adds', () => expect(f(made)).toBe(1));\n"
PYTHON = "from f import f\nfrom g import make\n\nmade = make()\n\n\ndef test_f():\n    assert f(made) == 1\n"


@pytest.fixture(scope="module")
def verifier():
    need_verifier()
    with Verifier(local=False) as started:
        yield started


@pytest.mark.parametrize("source", [TWO_MODULES + TEST, PYTHON], ids=["javascript", "python"])
def test_several_modules_that_an_answer_could_write_are_no_obstacle(verifier, source):
    assert verifier.obstacle(source) is None


def test_a_missing_package_is_found_beside_several_modules(verifier):
    assert "needs left-pad" in verifier.obstacle(f"{TWO_MODULES}import pad from 'left-pad';\n{TEST}")
