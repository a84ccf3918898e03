"""Put a file's steps into its tests, and sum it up as facts."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from linter.facts import Case, Event, Expectation, FileFacts, Mock, Query, Render
from linter.javascript.grammar import parse
from linter.javascript.spec.blocks import Block, read_blocks
from linter.javascript.spec.certainty import MustRunAnalysis
from linter.javascript.spec.merging import ImportMerge, find_merges
from linter.javascript.spec.mocks import read_endpoints, read_mocks
from linter.javascript.spec.source import Source
from linter.javascript.spec.steps import read_events, read_expectations, read_queries, read_renders
from linter.project_view import ProjectView
from linter.syntax import Syntax

Step = TypeVar("Step", Mock, Query, Event, Expectation, Render)


class Spec(NamedTuple):
    """All that a rule may look at. `target` is the requested file, when that is known for sure."""

    source: Source
    blocks: list[Block]
    merges: list[ImportMerge]
    certainty: MustRunAnalysis
    facts: FileFacts
    path: str | None
    target: str | None
    project: ProjectView | None

    @property
    def syntax(self) -> Syntax:
        return self.source.syntax

    def is_supplied(self, name: str) -> bool:
        """Whether the project on disk defines a global, or a member such as `navigator.clipboard`."""
        return self.project is not None and self.project.supplies(name)


def read_spec(
    text: str, path: str | None = None, target: str | None = None, project: ProjectView | None = None
) -> Spec:
    source = Source(parse(text, path))
    blocks = read_blocks(source)
    merges = find_merges(source)
    mocks = list(read_mocks(source))
    *cases, setup = _read_cases([block for block in blocks if block.kind == "test"], mocks, source)
    modules = tuple(dict.fromkeys(found.module for found in source.imports))
    facts = FileFacts(
        cases=tuple(cases),
        setup=setup,
        endpoints=read_endpoints(mocks, source),
        modules=modules,
        merged_imports=tuple(merge.describe(source) for merge in merges),
        uses_react=bool(source.scopes.tags) or not {"react", "@testing-library/react"}.isdisjoint(modules),
        called=Counter([call.name for call in source.calls.values() if call.name]),
    )
    return Spec(source, blocks, merges, MustRunAnalysis(source, blocks), facts, path, target, project)


def _read_cases(tests: list[Block], mocks: list[Mock], source: Source) -> list[Case]:
    """A case for each test, and a last one for the steps outside them."""
    starts = [test.call.start for test in tests]
    ends = [test.call.end for test in tests]

    def split(steps: Iterable[Step]) -> list[tuple[Step, ...]]:
        groups: list[list[Step]] = [[] for _ in range(len(tests) + 1)]
        for step in steps:
            index = bisect_right(starts, step.start) - 1
            groups[index if index >= 0 and step.end <= ends[index] else -1].append(step)
        return list(map(tuple, groups))

    queries = read_queries(source)
    heads = [(t.title, t.suites, t.skipped, t.parameterized, t.call.start, t.call.end) for t in tests]
    heads.append((None, (), False, False, 0, len(source.syntax.data)))
    steps = zip(
        split(mocks),
        split(queries.values()),
        split(read_events(source, queries)),
        split(read_expectations(source, queries)),
        split(read_renders(source)),
        strict=True,
    )
    return [Case(*head, *own) for head, own in zip(heads, steps, strict=True)]
