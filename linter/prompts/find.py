"""Find the test files in a text, in one pass from left to right. Wrappers are known by their shape."""

import re
from collections.abc import Callable
from dataclasses import replace

from linter.paths import is_script_path, is_test_path
from linter.prompts import labels, signs
from linter.prompts.bare import code_end
from linter.prompts.embedded import EmbeddedFile
from linter.prompts.encodings import BLOCK_QUOTE, JSON_STRING, LINE_NUMBER, NUMBERED_LINES, Encoding
from linter.prompts.searching import search
from linter.prompts.truncation import is_announced_as_cut, looks_cut

# Numbered lines in a fence in a JSON string are three wrappers deep.
_MAX_WRAPPERS = 4

_BENCHMARK_END = ". RETURN CODE ONLY."
# After any other words, only an import that ends its line starts a file: a sentence would go on.
_IMPORT_TO_LINE_END = r"""(?:
    import[ ](?:[\w$ ,{}*]{1,300}[ ]from[ ])?['"][^'"\n]{1,200}['"]
  | const[ ][\w$ ,{}:]{1,300}=[ ]?require\(['"][^'"\n]{1,200}['"]\)[\w.]{0,60}
  | (?:import|const)[ ](?:[\w$]{1,100},[ ])?\{
);?[ \t]{0,9}\r?\n"""
_OPENING = re.compile(
    rf"""(?:^|(?<=^\ufeff))(?:
        (?P<fence>[ \t]*+(?:[-*][ ]|\d\.[ ])?(?P<marks>`{{3,}}+|~{{3,}}+)
                  (?!\w*[ ]?import[ ])(?P<info>[^`\n]*+)\n)
      | (?P<edit>@@[ \r\n]|\*\*\*[ ](?:Add|Update)[ ]File|[<-]{{5,9}}[ ]SEARCH)
      | (?P<numbered>{LINE_NUMBER})
      | (?P<quote>[ ]{{0,3}}>(?![ ]*\d+[ ]\|))
      | (?P<code>[ \t]*+{signs.STATEMENT})
    )
    | (?P<benchmark>Generate[ ](?P<target>[^\n]{{1,200}}?)[ ]to[ ]pass[ ]the[ ]tests[ ]below:
        [ \t]*+(?:\r?\n){{1,2}})
    | (?<=[ :])(?P<late_fence>(?P<late_marks>`{{3,}}+)(?P<late_info>\w*+)\r?\n)
    | (?=import[ ]|const[ ])(?P<late_code>
          (?:(?<=[:.>][ ])|(?<=>)|(?<=```)|(?<=```js[ ])|(?<=```jsx[ ]))
          import[ ](?:[{{*]|[\w$]+(?:,[ ]|[ ]from[ ]['"]))
        | (?<=[ \t:"`]){_IMPORT_TO_LINE_END})
    | (?P<string>"(?<!\\")(?=[^"\\\n]*+\\))""",
    re.VERBOSE | re.MULTILINE,
)
_NUMBERED_LINE = re.compile(rf"{LINE_NUMBER}[^\n]*+\n?")
_CODE_FRAME_MARK = re.compile(r"[ \t]*(?:>[ ]*\d+[ ]\||\|[ ]*\^)")
_QUOTED_LINES = re.compile(r"(?:[ ]{0,3}>[^\n]*+\n?)++")
_HUNK = re.compile(r"[^\n]*+\n?(?:[-+ \\][^\n]*+\n?|\r?\n(?=[-+ ]))*+")
_REPLACE_END = re.compile(r"\n[>+]{5,9} REPLACE|\Z")
_STRING = re.compile(r'"((?:[^"\\\n]++|\\.)*+)("?)')
_SCRIPT_LANGUAGE = re.compile(
    r"(?:[cm]?[jt]sx?|(?:java|type|ecma)script(?:react)?|node|react|flow|es6|jest|vitest)"
)
_TEXT_LANGUAGES = frozenset(
    {"", "text", "txt", "plain", "plaintext", "md", "markdown", "json", "code", "xml"}
)

Step = tuple[list[EmbeddedFile], int]
"""The files in one wrapper, and where the search goes on."""


def benchmark_prompt(target: str, source: str) -> str:
    """The prompt of the WebApp1K benchmarks."""
    return f"Generate {target} to pass the tests below:\n\n{source}{_BENCHMARK_END}"


def find_test_files(text: str, path: str | None = None) -> list[EmbeddedFile]:
    """Return the test files in `text`, in order. `path` is the file that the text is known to show."""
    if not signs.may_hold_tests(text) and not is_test_path(path):
        return []
    if "\r" in text and "\n" not in text:
        plain = (file for file in find_test_files(text.replace("\r", "\n"), path) if not file.encodings)
        return [replace(file, source=text[file.start : file.end]) for file in plain]
    files = _Search(text, path if path and is_script_path(path) else None, 0).files()
    first_import = search(signs.IMPORT, text) if files else None
    return [replace(file, truncated=True) if _is_a_part(file, first_import) else file for file in files]


def is_a_task(text: str, file: EmbeddedFile) -> bool:
    """Where samples are likely, only a whole file that imports something to be written counts."""
    if file.target:
        return True
    return (
        not file.truncated
        and signs.imports_local_module(file.source)
        and not labels.is_introduced_as_example(text, file.start)
    )


def _is_a_part(file: EmbeddedFile, first_import: re.Match[str] | None) -> bool:
    imports_stand_apart = (
        first_import and first_import.start() < file.start and not signs.IMPORT.search(file.source)
    )
    return bool(imports_stand_apart) or looks_cut(file.source)


class _Search:
    def __init__(self, text: str, path: str | None, depth: int) -> None:
        self.text, self.path, self.depth = text, path, depth
        self._benchmark_end = 0

    def files(self) -> list[EmbeddedFile]:
        files: list[EmbeddedFile] = []
        position = 0
        while opening := search(_OPENING, self.text, position):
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
        if signs.starts_as_code(source) and is_script_path(opening["target"]):
            files = [EmbeddedFile(source, start, end, self.path)]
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
        is_script = bool(named or _SCRIPT_LANGUAGE.fullmatch(language))
        if not is_script and language not in _TEXT_LANGUAGES:
            return [], after
        path = named or self._path_at(opening.start())
        files = self._inside(start, end, path, whole=True)
        return self._labelled(files, opening.start(), after), after

    def _fence_end(self, marks: str, start: int) -> tuple[int, int]:
        """People also close a fence at the end of the code's last line, or go on writing after it."""
        run = f"{marks[0]}{{{len(marks)},}}+"
        pattern = re.compile(rf"(?m)^[ \t]*+{run}(?![\w`~])|(?<=[;)}}]){run}(?![^\s.])")
        closing = search(pattern, self.text, start)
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
        if "\\n" not in string[1] or not signs.may_hold_tests(string[1]):
            return [], string.end()
        path = labels.path_beside(self.text, start, end) or self.path
        try:
            files = self._inside(start, end, path, JSON_STRING)
        except ValueError:  # Not JSON after all.
            return [], string.end()
        return [replace(file, truncated=file.truncated or not string[2]) for file in files], string.end()

    def code(self, opening: re.Match[str]) -> Step:
        start = opening.start()
        end = code_end(self.text, start)
        source = self.text[start:end]
        if not signs.may_hold_tests(source) and not signs.imports_local_module(source):
            return [], end
        path = self._path_at(start)
        if not signs.is_test_code(source, path):
            return [], end
        return self._labelled([EmbeddedFile(source, start, end, path)], start, end), end

    def _path_at(self, start: int) -> str | None:
        return labels.path_before(self.text, start) or self.path

    def _labelled(
        self, files: list[EmbeddedFile], start: int, end: int, cut: bool = False
    ) -> list[EmbeddedFile]:
        """Add what the words around a wrapper say of the files in it."""
        if not files:
            return files
        target = labels.target_before(self.text, start)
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
        if self.depth >= _MAX_WRAPPERS or not (signs.may_hold_tests(encoded) or is_test_path(path)):
            return []
        content = encoding.decode(encoded) if encoding else encoded
        if whole and signs.starts_as_code(content) and not signs.is_edit(content):
            files = (
                [EmbeddedFile(content, 0, len(content), path)] if signs.is_test_code(content, path) else []
            )
        else:
            files = _Search(content, path if path and is_script_path(path) else None, self.depth + 1).files()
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
    "late_code": _Search.code,
}
