from xml.etree import ElementTree

import pytest

from benchmarks.report.cells import format_cell
from benchmarks.report.charts import Axis, Chart, Point, Scale, Series
from benchmarks.report.study import Column, Study, Table
from benchmarks.report.svg import draw
from benchmarks.report.text import render_text
from benchmarks.statistics import Estimate


@pytest.mark.parametrize(
    ("cell", "kind", "text"),
    [
        (Estimate(0.5, 0.25, 0.75), "rate", "50.0% [25.0, 75.0]"),
        (Estimate(-0.105, -0.2, -1e-9), "points", "-10.5 [-20.0, +0.0]"),
        (0.000217, "usd", "$0.000217"),
        (1234.5, "usd", "$1,234.50"),
        (0.0, "usd", "$0.00"),
        (1e-9, "p", "<0.001"),
        (None, "rate", "-"),
    ],
)
def test_figures_are_written_by_kind(cell, kind, text):
    assert format_cell(cell, kind) == text


def test_json_has_every_table_and_the_terminal_leaves_out_listings_and_escapes():
    columns = [Column("entry", "entry"), Column("rate", "rate", "rate")]
    rates = Table("rates", "Rates", columns, [{"entry": "a\x1b[2J", "rate": Estimate(0.5, 0.4, 0.6)}])
    tasks = Table("tasks", "Tasks", columns, [{"entry": "listed", "rate": None}], listing=True)
    study = Study("Title", "Summary.", [rates, tasks], ["Mind \x07this."])
    assert study.to_json()["rates"] == [{"entry": "a\x1b[2J", "rate": 0.5, "rate_interval": [0.4, 0.6]}]
    assert study.to_json()["tasks"] == [{"entry": "listed", "rate": None}]
    text = render_text(study)
    assert "a\\x1b[2J  50.0% [40.0, 60.0]" in text
    assert "Note: Mind \\x07this." in text
    assert "listed" not in text


@pytest.mark.parametrize(
    "values", [[], [0], [0.3, 0.3], [0, 0.001, 5], [1e-7, 1e3], [-0.2, 0.1], [0.01, 0.02]]
)
@pytest.mark.parametrize("log", [False, True])
def test_every_value_lands_on_its_axis(values, log):
    scale = Scale(Axis("cost", "usd", log), values, 100, 500)
    assert len(scale.ticks) >= 2
    assert all(100 <= scale(value) <= 500 for value in [*values, *scale.ticks])


def test_a_chart_is_valid_xml_whatever_its_labels_hold():
    label = '</text><b a="1">&\x01'
    chart = Chart(
        label, Axis("x", "usd"), Axis("y", "rate"), [Series(label, [Point(1, 0.5, label)], "points")]
    )
    root = ElementTree.fromstring(draw(chart))
    assert [text for text in root.itertext() if text.startswith('</text><b a="1">&')]
    assert not root.findall(".//{*}b")


def test_crowded_axis_labels_are_thinned():
    series = Series("", [Point(0.0002, 0.5), Point(0.1, 0.7)])
    chart = Chart("Costs", Axis("cost", "usd", log=True), Axis("rate", "rate"), [series])
    assert draw(chart, 300).count("$0.00") < draw(chart, 900).count("$0.00")
