"""The runners whose output is read, a module for each."""

from agent_session.runs.runners.bun import BUN
from agent_session.runs.runners.cargo import CARGO, NEXTEST
from agent_session.runs.runners.deno import DENO
from agent_session.runs.runners.django import DJANGO
from agent_session.runs.runners.dotnet import DOTNET
from agent_session.runs.runners.go import GO, GOTESTSUM
from agent_session.runs.runners.gradle import GRADLE
from agent_session.runs.runners.javascript import TYPESCRIPT
from agent_session.runs.runners.jest import JEST
from agent_session.runs.runners.maven import MAVEN
from agent_session.runs.runners.mocha import MOCHA, MOCHA_TAP
from agent_session.runs.runners.node import NODE
from agent_session.runs.runners.playwright import PLAYWRIGHT
from agent_session.runs.runners.pytest import PYTEST
from agent_session.runs.runners.qunit import QUNIT
from agent_session.runs.runners.rspec import RSPEC
from agent_session.runs.runners.sympy import SYMPY
from agent_session.runs.runners.unittest import UNITTEST
from agent_session.runs.runners.vitest import VITEST

# A runner comes before those that it replaces.
RUNNERS = (
    VITEST,
    JEST,
    PLAYWRIGHT,
    MOCHA,
    MOCHA_TAP,
    QUNIT,
    NODE,
    BUN,
    DENO,
    PYTEST,
    DJANGO,
    UNITTEST,
    SYMPY,
    GOTESTSUM,
    GO,
    NEXTEST,
    CARGO,
    RSPEC,
    MAVEN,
    GRADLE,
    DOTNET,
    TYPESCRIPT,
)
