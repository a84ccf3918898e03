from argparse import ArgumentTypeError

import pytest

from specroute.commands.numbers import dollars, fraction, not_negative, positive, whole_number

PORT = whole_number(0, 65535)


@pytest.mark.parametrize(
    ("parse", "text", "value"),
    [
        (PORT, "0", 0),
        (positive, ".5", 0.5),
        (not_negative, "0", 0),
        (fraction, "80%", 0.8),
        (dollars, "$2", 2),
    ],
)
def test_numbers_as_people_write_them(parse, text, value):
    assert parse(text) == value


@pytest.mark.parametrize(
    ("parse", "text"),
    [(PORT, "65536"), (PORT, "1.5"), (positive, "0"), (positive, "inf"), (fraction, "80"), (dollars, "ten")],
)
def test_a_bad_number_is_quoted(parse, text):
    with pytest.raises(ArgumentTypeError, match=f"must be .*, not {text}"):
        parse(text)
