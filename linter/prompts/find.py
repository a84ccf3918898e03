"""Find the test files in a text, in one pass from left to right. Wrappers are known by their shape."""

import re
from collections.abc import Callable
from dataclasses import replace

from linter.paths import is_test_path, language_of
from linter.prompts import labels, signs
from linter.prompts.bare import code_end
from linter.prompts.embedded import EmbeddedFile
from linter.prompts.encodings import (
    BLOCK_QUOTE,
    JSON_STRING,
    LINE_NUMBER,
    NUMBERED_LINES,
    Encoding,
    LinePrefix,
)
from linter.prompts.searching import search
from linter.prompts.shape import LanguagePatterns, opening_pattern
from linter.prompts.truncation import has_gap, is_announced_as_cut, script_stops_short

# Numbered lines in a fence in a JSON string are three wrappers deep.
_MAX_WRAPPERS = 4

_BENCHMARK_END = ". RETURN CODE ONLY."
# After any other words, only an import that ends its line starts a file: a sentence would go on.
_IMPORT_TO_LINE_END = r"""(?:
    import[ ](?:[\w$ ,{}*]{1,300}[ ]from[ ])?['"][^'"\n]{1,200}['"]
  | const[ ][\w$ ,{}:]{1,300}=[ ]?require\(['"][^'"\n]{1,200}['"]\)[\w.]{0,60}
  | (?:import|const)[ ](?:[\w$]{1,100},[ ])?\{
);?[ \t]{0,9}\r?\n"""
_LATE_SCRIPT = rf"""(?=import[ ]|const[ ])(?P<late_code>
      (?:(?<=[:.>][ ])|(?<=>)|(?<=```)|(?<=```js[ ])|(?<=```jsx[ ]))
      import[ ](?:[{{*]|[\w$]+(?:,[ ]|[ ]from[ ]['"]))
    | (?<=[ \t:"`]){_IMPORT_TO_LINE_END})"""
_JAVASCRIPT = LanguagePatterns(
    language="javascript",
    opening=opening_pattern(rf"(?P<code>[ \t]*+{signs.STATEMENT})", _LATE_SCRIPT),
    fence_words=re.compile(
        r"[cm]?[jt]sx?|(?:java|type|ecma)script(?:react)?|node|react|flow|es6|jest|vitest"
    ),
    imports=signs.IMPORT,
    may_hold_tests=signs.may_hold_tests,
    starts_as_code=signs.starts_as_code,
    is_test_code=signs.is_test_code,
    imports_local_module=signs.imports_local_module,
    code_end=code_end,
    stops_short=script_stops_short,
)
_NUMBERED_LINE = re.compile(rf"{LINE_NUMBER}[^\n]*+\n?")
_CODE_FRAME_MARK = re.compile(r"[ \t]*(?:>[ ]*\d+[ ]\||\|[ ]*\^)")
_QUOTED_LINES = re.compile(r"(?:[ ]{0,3}>[^\n]*+\n?)++")
_HUNK = re.compile(r"[^\n]*+\n?(?:[-+ \\][^\n]*+\n?|\r?\n(?=[-+ ]))*+")
_REPLACE_END = re.compile(r"\n[>+]{5,9} REPLACE|\Z")
_STRING = re.compile(r'"((?:[^"\\\n]++|\\.)*+)("?)')
_TEXT_LANGUAGES = frozenset(
    {"", "text", "txt", "plain", "plaintext", "md", "markdown", "json", "code", "xml"}
)

Step = tuple[list[EmbeddedFile], int]
"""The files in one wrapper, and where the search goes on."""


def benchmark_prompt(target: str, source: str) -> str:
    """The prompt of the WebApp1K benchmarks."""
    return f"Generate {target} to pass the tests below:\n\n{source}{_BENCHMARK_END}"


def shape_of(language: str) -> LanguagePatterns:
    if language == "python":
        from linter.prompts.python import PYTHON

        return PYTHON
    return _JAVASCRIPT


def find_test_files(text: str, path: str | None = None) -> list[EmbeddedFile]:
    """Return the test files in `text`, in order. `path` is the file that the text is known to show."""
    is_named_so = language_of(path) == "javascript" and is_test_path(path)
    scripts = _find(_JAVASCRIPT, text, path) if is_named_so or signs.may_hold_tests(text) else []
    if not signs.may_hold_python_tests(text):
        return scripts
    files: list[EmbeddedFile] = []
    # A test in one language may quote a test in the other.
    for file in sorted([*_find(shape_of("python"), text, path), *scripts], key=lambda file: file.start):
        if not files or file.start >= files[-1].end:
            files.append(file)
    return files


def main_test_file(prompt: str) -> EmbeddedFile | None:
    """The file that a prompt is about: a whole one, with a target if any has one, and not a mere example."""

    def rank(file: EmbeddedFile) -> tuple[bool, ...]:
        is_example = labels.is_introduced_as_example(prompt, file.start)
        return not file.truncated or bool(file.path), bool(file.target), not is_example, not file.truncated

    return max(find_test_files(prompt), key=rank, default=None)


def is_a_task(text: str, file: EmbeddedFile) -> bool:
    """Where samples are likely, only a whole file that imports something to be written counts."""
    if file.target:
        return True
    return (
        not file.truncated
        and shape_of(file.language).imports_local_module(file.source)
        and not labels.is_introduced_as_example(text, file.start)
    )


def _find(shape: LanguagePatterns, text: str, path: str | None) -> list[EmbeddedFile]:
    if "\r" in text and "\n" not in text:
        plain = (file for file in _find(shape, text.replace("\r", "\n"), path) if not file.encodings)
        return [replace(file, source=text[file.start : file.end]) for file in plain]
    files = _Search(shape, text, path, 0).files()
    first_import = search(shape.imports, text) if files else None

    def is_a_part(file: EmbeddedFile) -> bool:
        imports_stand_apart = (
            first_import and first_import.start() < file.start and not shape.imports.search(file.source)
        )
        return bool(imports_stand_apart) or has_gap(file.source) or shape.stops_short(file.source)

    return [replace(file, truncated=True) if is_a_part(file) else file for file in files]


class _Search:
    def __init__(self, shape: LanguagePatterns, text: str, path: str | None, depth: int) -> None:
        self.shape, self.text, self.depth = shape, text, depth
        self.path = path if language_of(path) == shape.language else None
        self._benchmark_end = 0

    def files(self) -> list[EmbeddedFile]:
        files: list[EmbeddedFile] = []
        position = 0
        while opening := search(self.shape.opening, self.text, position):
            found, end = _READERS[str(opening.lastgroup)](self, opening)
            files += found
            position = max(end, opening.start() + 1)
        return files

    def benchmark(self, opening: re.Match[str]) -> Step:
        start = opening.end()
        if self._benchmark_end != -1 and self._benchmark_end < start:
            self._benchmark_end = self.text.find(_BENCHMARK_END, start)
        if self._benchmark_end == -1:
            return [], start
        end = self._benchmark_end
        source = self.text[start:end]
        if self.shape.starts_as_code(source) and language_of(opening["target"]) == self.shape.language:
            files = [self._file(source, start, self.path)]
        else:
            files = self._inside(start, end, self.path)
        return [replace(file, target=opening["target"].strip("`")) for file in files], end

    def fence(self, opening: re.Match[str]) -> Step:
        marks = opening["marks"] or opening["late_marks"]
        info = (opening["info"] or opening["late_info"] or "").strip()
        start = opening.end()
        end, after = self._fence_end(marks, start)
        named = labels.path_in_fence_info(info)
        language = re.split(r"\W", info.lower().lstrip("{."), maxsplit=1)[0]
        is_code = language_of(named) == self.shape.language or self.shape.fence_words.fullmatch(language)
        if not is_code and language not in _TEXT_LANGUAGES:
            return [], after
        path = named or self._path_at(opening.start())
        files = self._inside(start, end, path, whole=True)
        return self._labelled(files, opening.start(), after), after

    def _fence_end(self, marks: str, start: int) -> tuple[int, int]:
        """People also close a fence at the end of the code's last line, or go on writing after it."""
        run = f"{marks[0]}{{{len(marks)},}}+"
        pattern = re.compile(rf"(?m)^[ \t]*+{run}(?![\w`~])|(?<=[;)}}]){run}(?![^\s.])")
        first = self.text.find(marks, start)  # far quicker than the pattern, which starts with no literal
        line = max(start, self.text.rfind("\n", start, first) + 1)
        closing = search(pattern, self.text, line) if first >= 0 else None
        return closing.span() if closing else (len(self.text), len(self.text))

    def edit(self, opening: re.Match[str]) -> Step:
        if opening.group().endswith("SEARCH"):
            skipped = _REPLACE_END.search(self.text, opening.end())
        else:
            skipped = _HUNK.match(self.text, opening.start())
        return [], skipped.end() if skipped else opening.end()

    def numbered(self, opening: re.Match[str]) -> Step:
        start = end = opening.start()
        first = expected = int(opening["number"])
        while (line := _NUMBERED_LINE.match(self.text, end)) and int(line["number"]) == expected:
            end, expected = line.end(), expected + 1
        is_code_frame = _CODE_FRAME_MARK.match(self.text, end) or self.text.endswith("^\n", 0, start)
        if is_code_frame or expected - first < 2:
            return [], end if is_code_frame else opening.end()
        files = self._inside(start, end, self._path_at(start), NUMBERED_LINES, whole=True)
        return self._labelled(files, start, end, cut=first > 1), end

    def quote(self, opening: re.Match[str]) -> Step:
        lines = _QUOTED_LINES.match(self.text, opening.start())
        start, end = (lines or opening).span()
        return self._labelled(self._inside(start, end, self._path_at(start), BLOCK_QUOTE), start, end), end

    def string(self, opening: re.Match[str]) -> Step:
        string = _STRING.match(self.text, opening.start()) or opening
        start, end = string.span(1)
        if "\\n" not in string[1] or not self.shape.may_hold_tests(string[1]):
            return [], string.end()
        path = labels.path_beside(self.text, start, end) or self.path
        try:
            files = self._inside(start, end, path, JSON_STRING)
        except ValueError:  # Not JSON after all.
            return [], string.end()
        return [replace(file, truncated=file.truncated or not string[2]) for file in files], string.end()

    def code(self, opening: re.Match[str]) -> Step:
        start = opening.start()
        end = self.shape.code_end(self.text, start)
        source = self.text[start:end]
        if not self.shape.may_hold_tests(source) and not self.shape.imports_local_module(source):
            return [], end
        path = self._path_at(start)
        if not self.shape.is_test_code(source, path):
            return [], end
        return self._labelled([self._file(source, start, path)], start, end), end

    def indented(self, opening: re.Match[str]) -> Step:
        """For a language in which the margin would change the meaning."""
        start, margin = opening.start(), opening.group()
        outdented = search(re.compile(rf"\n(?!{margin}|[ \t]*+\r?\n)"), self.text, start)
        end = outdented.start() + 1 if outdented else len(self.text)
        encoding = LinePrefix(re.compile(rf"(?m)^[ \t]{{0,{len(margin)}}}"))
        return self._labelled(self._inside(start, end, self._path_at(start), encoding), start, end), end

    def _file(self, source: str, start: int, path: str | None) -> EmbeddedFile:
        return EmbeddedFile(source, start, start + len(source), path, language=self.shape.language)

    def _is_one_file(self, content: str) -> bool:
        """Markdown's headings read as comments in Python."""
        is_markdown = content.startswith("#") and "\n```" in content[: self.shape.code_end(content, 0) + 3]
        return self.shape.starts_as_code(content) and not signs.is_edit(content) and not is_markdown

    def _path_at(self, start: int) -> str | None:
        return labels.path_before(self.text, start) or self.path

    def _labelled(
        self, files: list[EmbeddedFile], start: int, end: int, cut: bool = False
    ) -> list[EmbeddedFile]:
        """Add what the words around a wrapper say of the files in it."""
        if not files:
            return files
        target = labels.target_before(self.text, start, self.shape.language)
        cut = cut or is_announced_as_cut(self.text, start, end)
        if not target and not cut:
            return files
        return [
            replace(file, target=file.target or target, truncated=file.truncated or cut) for file in files
        ]

    def _inside(
        self, start: int, end: int, path: str | None, encoding: Encoding | None = None, whole: bool = False
    ) -> list[EmbeddedFile]:
        """Search a wrapper's content. With `whole`, content that starts as code is one file to its end."""
        encoded = self.text[start:end]
        if self.depth >= _MAX_WRAPPERS or not (self.shape.may_hold_tests(encoded) or is_test_path(path)):
            return []
        content = encoding.decode(encoded) if encoding else encoded
        if whole and self._is_one_file(content):
            files = [self._file(content, 0, path)] if self.shape.is_test_code(content, path) else []
        else:
            files = _Search(self.shape, content, path, self.depth + 1).files()
        if not encoding or not files:
            return [replace(file, start=start + file.start, end=start + file.end) for file in files]
        locate = encoding.locator(encoded)
        return [
            replace(
                file,
                start=start + locate(file.start),
                end=start + locate(file.end),
                encodings=(encoding, *file.encodings),
            )
            for file in files
        ]


_READERS: dict[str, Callable[[_Search, re.Match[str]], Step]] = {
    "benchmark": _Search.benchmark,
    "fence": _Search.fence,
    "late_fence": _Search.fence,
    "edit": _Search.edit,
    "numbered": _Search.numbered,
    "quote": _Search.quote,
    "string": _Search.string,
    "code": _Search.code,
    "indented": _Search.indented,
    "late_code": _Search.code,
}
