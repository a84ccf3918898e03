"""What can go wrong with outcomes, training and stored classifiers."""

from plumbing.errors import SpecrouteError


class OutcomesError(SpecrouteError):
    """A file of outcomes or a run log cannot be read. The message names the file and the line."""


class MissingColumnError(OutcomesError):
    """A spreadsheet has no header with the column that is needed."""


class TrainingError(SpecrouteError):
    """The outcomes are not enough to train on."""


class ClassifierFileError(SpecrouteError):
    """A stored classifier cannot be used."""
