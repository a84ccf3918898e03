"""Take the answer, `{path: text}`, out of a model's reply."""

import posixpath
import re
import textwrap
from collections.abc import Iterable, Sequence

from linter.paths import subject_name
from router.verify.demands import is_asset, script_suffix
from router.verify.replies.code_signs import CodeSigns, signs_for
from router.verify.replies.drafts import Draft, read_draft, split_files
from router.verify.replies.fences import Block, fenced_blocks
from router.verify.replies.reasoning import without_reasoning

_EDITS_FILE = re.compile(r"^(<<<<<<< SEARCH\n(?!=======)|@@ .*@@|\*\*\* Update File: )", re.MULTILINE)
_INDENTED = re.compile(r"\n\n((?:(?: {4}|\t).*+(?:\n++|\Z))++)")
# A later block with fewer exports is a new version only if it has this share of the earlier one's length.
_LEAST_SHARE_OF_A_REVISION = 0.6


def extract_files(reply: str, wanted: str | None = None) -> dict[str, str]:
    """The last version of each file, under the path that the reply gives it, the likeliest module first.

    A module that the reply does not name has the path "", and a reply with no fence is that module.
    `wanted` is the file name of the module or of its test.
    """
    signs = signs_for(wanted)
    drafts = _drafts(reply, signs)
    module = _choose_module(drafts, subject_name(wanted) if wanted else None)
    versions: dict[str, list[Draft]] = {}
    for draft in drafts:
        if draft.path and draft.path != module.path and draft.is_file and not draft.is_aside:
            versions.setdefault(draft.path, []).append(draft)
    if module.path is None and wanted:  # these are the module's earlier versions
        versions = {path: own for path, own in versions.items() if subject_name(path) != subject_name(wanted)}
    path = module.path or ""
    named = {name: _last_version(own).code for name, own in versions.items()}
    return {path: module.code, **named, **_unnamed_imports(module, drafts, named)}


def extract_code(reply: str, wanted: str | None = None) -> str:
    """The module alone."""
    return next(iter(extract_files(reply, wanted).values()))


def is_edit(reply: str, wanted: str | None = None) -> bool:
    """Whether the reply changes part of a file, which only the client has."""
    text = _plain(reply)
    return bool(_EDITS_FILE.search(text) and _EDITS_FILE.search(without_reasoning(text, signs_for(wanted))))


def _plain(reply: str) -> str:
    return re.sub(r"\r\n?", "\n", reply.removeprefix("\ufeff"))


def _drafts(reply: str, signs: CodeSigns, may_unwrap: bool = True) -> list[Draft]:
    text = _plain(reply)
    if not signs.start.match(text) and (answer := without_reasoning(text, signs)) != text:
        reply = text = answer
    blocks, lines = fenced_blocks(text, signs), text.split("\n")
    before = "\n".join(lines[: blocks[0].start]) + "\n" if blocks else text
    if not blocks and (code := _indented_module(text, signs)):
        return [Draft(signs, "", "", None, code)]
    if not blocks or _is_in_bare_module(blocks[0], before, text, signs):
        return [Draft(signs, "", "", None, reply.removeprefix("\ufeff"))]
    if len(blocks) == 1 and not blocks[0].info and _ends_bare_module(blocks[0], before, signs):
        return [Draft(signs, "", "", None, before)]
    drafts, blocks = [], [piece for block in blocks for piece in split_files(block, signs)]
    for block, prose_start in zip(blocks, [0, *(block.end for block in blocks)], strict=False):
        draft = read_draft(block, "\n".join(lines[prose_start : block.start]), signs)
        is_wrapper = may_unwrap and draft.language in ("markdown", "md") and draft.path is None
        drafts += _drafts(draft.code, signs, False) if is_wrapper and len(blocks) == 1 else [draft]
    return drafts


def _indented_module(text: str, signs: CodeSigns) -> str | None:
    """Markdown's other kind of code block, after prose."""
    if signs.start.match(text):
        return None
    blocks = (textwrap.dedent(block).rstrip() + "\n" for block in _INDENTED.findall(text))
    modules = [code for code in blocks if signs.start.match(code) and signs.exports.search(code)]
    return modules[-1] if modules and not signs.is_code(text) else None


def _is_in_bare_module(block: Block, before: str, text: str, signs: CodeSigns) -> bool:
    """A module may hold a fence of its own, in a comment, a string or its markup."""
    is_within = block.is_tagged or signs.is_open(before + block.lead)
    return is_within and bool(signs.start.match(text) or signs.is_code(text))


def _ends_bare_module(block: Block, before: str, signs: CodeSigns) -> bool:
    """The prompt opened the fence, and the reply closes it."""
    return not block.code.strip() or bool(signs.start.match(before) and not signs.exports.search(block.code))


def _choose_module(drafts: Sequence[Draft], module: str | None) -> Draft:
    """Replies also hold shell commands, styles, usage examples, helpers and copies of the test."""
    imported = {name for draft in drafts for name in _names_from_helpers(draft, module)}

    def merit(draft: Draft) -> tuple[bool, ...]:
        is_named_so = draft.path is not None and subject_name(draft.path) == module
        return (
            draft.is_source,
            not draft.is_test,
            bool(draft.exports),
            is_named_so or all(is_asset(name) or subject_name(name) != module for name in draft.imports),
            is_named_so or draft.path is None,
            not draft.is_aside,
            is_named_so or imported.isdisjoint(draft.exports),
        )

    merits = [merit(draft) for draft in drafts]
    best = max(merits)
    likeliest = [draft for draft, own in zip(drafts, merits, strict=True) if own == best]
    first = max(likeliest, key=lambda draft: (_bears_name(draft, module), len(draft.code)))
    return _last_version(
        draft
        for draft in likeliest
        if draft is first or _is_same_file(draft, first, _bears_name(first, module))
    )


def _names_from_helpers(draft: Draft, module: str | None) -> Iterable[str]:
    """A test or an example may import the module by any path, so theirs do not count."""
    if draft.exports and not draft.is_aside:
        for path, names in draft.imports.items():
            yield from names - draft.exports if subject_name(path) != module else ()


def _bears_name(draft: Draft, module: str | None) -> bool:
    return module in {subject_name(draft.path or ""), *map(str.lower, draft.exports)}


def _is_same_file(draft: Draft, other: Draft, is_other_sure: bool) -> bool:
    if draft.path and other.path:
        return posixpath.basename(draft.path) == posixpath.basename(other.path) and (
            draft.path.endswith(other.path) or other.path.endswith(draft.path)
        )
    names, others = draft.exports - {"default"}, other.exports - {"default"}
    if draft.is_correction or names & others:
        return True
    return bool(draft.exports & other.exports) and not (is_other_sure and names and others)


def _last_version(drafts: Iterable[Draft]) -> Draft:
    latest, *later = drafts
    for draft in later:
        if not _is_excerpt(draft, latest):
            latest = draft
    return latest


def _is_excerpt(draft: Draft, whole: Draft) -> bool:
    if len(draft.code) >= len(whole.code) and not draft.is_elided:
        return False
    if draft.is_elided or any(name in whole.bindings for name in draft.unbound_names):
        return True
    is_short = len(draft.code) < _LEAST_SHARE_OF_A_REVISION * len(whole.code)
    lost = len(whole.exports - {"default"}) > max(1, len(draft.exports - {"default"}))
    return is_short and not draft.is_correction and (lost or not draft.exports)


def _unnamed_imports(module: Draft, drafts: Sequence[Draft], named: Iterable[str]) -> dict[str, str]:
    """Blocks with no name that hold what the module imports. Their paths follow from those imports."""
    providers = {
        key: draft
        for draft in drafts
        if draft.path is None and draft is not module and not draft.is_aside
        for key in (draft.exports - module.exports if draft.is_source else [f".{draft.language}"])
    }
    present, files = set(map(subject_name, named)), {}
    for specifier, names in module.imports.items():
        keys = [posixpath.splitext(specifier)[1]] if is_asset(specifier) else sorted(names)
        provider = next((providers[key] for key in keys if key in providers), None)
        if provider and specifier.startswith("./") and subject_name(specifier) not in present:
            has_suffix = is_asset(specifier) or script_suffix(specifier)
            suffix = "" if has_suffix else provider.suffix
            path = posixpath.join(posixpath.dirname(module.path or ""), specifier + suffix)
            files[posixpath.normpath(path)] = provider.code
    return files
