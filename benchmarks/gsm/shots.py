"""Eight worked examples of our own, so that no prompt shows a problem of the data set."""

from dataclasses import dataclass

from benchmarks.gsm.arithmetic import Expression


@dataclass(frozen=True)
class WorkedExample:
    """`{n}` is the number that another example's answer can replace. A step is a name and its formula."""

    question: str
    number: int
    steps: tuple[tuple[str, str], ...]

    def work(self, number: int) -> list[tuple[str, str, int]]:
        """Each step's name, its formula in figures, and its value."""
        values, worked = {"n": number}, []
        for name, formula in self.steps:
            figures = formula.format(**values)
            values[name] = int(Expression(figures).value({}))
            worked.append((name, figures, values[name]))
        return worked

    @property
    def answer(self) -> int:
        return self.work(self.number)[-1][2]

    def prose(self, number: int) -> str:
        steps = self.work(number)
        return " ".join(
            f"{name.replace('_', ' ').capitalize()}: {sum_} = {value}." for name, sum_, value in steps
        )

    def code(self, function: str, number: str) -> str:
        names = {"n": number} | {name: name for name, _ in self.steps}
        lines = [f"    {name} = {formula.format(**names)}" for name, formula in self.steps]
        return "\n".join([f"def {function}():", *lines, f"    return {self.steps[-1][0]}"])


SHOTS = (
    WorkedExample(
        "A baker fills {n} trays with 6 rolls each and sells 17 rolls. How many rolls are left?",
        7,
        (("rolls_baked", "{n} * 6"), ("rolls_left", "{rolls_baked} - 17")),
    ),
    WorkedExample(
        "A ferry carries {n} people. At the island 9 get off and 14 get on. How many are on board then?",
        31,
        (("people_staying", "{n} - 9"), ("people_on_board", "{people_staying} + 14")),
    ),
    WorkedExample(
        "A club has $150. It buys 3 nets at ${n} each. How many dollars does it have left?",
        28,
        (("cost_of_the_nets", "3 * {n}"), ("dollars_left", "150 - {cost_of_the_nets}")),
    ),
    WorkedExample(
        "A hiker walks {n} km in one week and 12 km less in the next. How many km does she walk in all?",
        52,
        (("second_week", "{n} - 12"), ("both_weeks", "{n} + {second_week}")),
    ),
    WorkedExample(
        "A library gets {n} books, keeps 20 in storage and puts the rest on shelves of 8. How many shelves "
        "does it fill?",
        116,
        (("books_to_shelve", "{n} - 20"), ("shelves", "{books_to_shelve} / 8")),
    ),
    WorkedExample(
        "A plumber charges $40 for a visit and $25 an hour. How many dollars does a job of {n} hours cost?",
        9,
        (("charge_for_the_hours", "25 * {n}"), ("whole_bill", "40 + {charge_for_the_hours}")),
    ),
    WorkedExample(
        "A tank holds {n} litres. It loses 15 litres a day for 4 days. How many litres remain?",
        300,
        (("litres_lost", "15 * 4"), ("litres_left", "{n} - {litres_lost}")),
    ),
    WorkedExample(
        "An orchard picks {n} apples and throws out 30. It packs the rest in crates of 35. How many crates "
        "does it fill?",
        345,
        (("good_apples", "{n} - 30"), ("crates", "{good_apples} / 35")),
    ),
)
