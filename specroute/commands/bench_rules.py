"""`specroute bench rules`: each lint rule's evidence in recorded outcomes."""

import argparse

from benchmarks.report.arguments import add_record_files, record_files
from benchmarks.report.output import add_output_arguments, show
from benchmarks.rule_evidence import evidence_study
from classifier.outcomes import read_outcomes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_record_files(parser)
    add_output_arguments(parser)


def run(args: argparse.Namespace) -> int:
    paths = record_files(args)
    names_differ = len({path.name for path in paths}) == len(paths)
    suites = {path.name if names_differ else str(path): read_outcomes([path]) for path in paths}
    show(evidence_study(suites), args)
    return 0
