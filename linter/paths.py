"""What a file's name says about it."""

import re

SCRIPT_SUFFIX = r"\.(?:[cm]?[jt]s|[jt]sx)"
CODE_SUFFIX = rf"(?:{SCRIPT_SUFFIX}|\.py)"

SUFFIXES = {"javascript": (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"), "python": (".py",)}
"""By language, which is also the name of its folder."""

MODULE_SUFFIXES = ("js", "jsx", "ts", "tsx", "mjs", "cjs", "mts", "cts", "vue", "svelte")
"""What a JavaScript import may leave out."""

_PLATFORMS = ("ios", "android", "native", "web")  # a bundler picks among these by itself
_PROMPT_SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".prompt")
_TEST_STEM = re.compile(r"(?:(?:^|[._/\\-])(?:test|spec)|__tests__[/\\][^/\\]+)$")
_TEST_AFFIX = rf"(?<![^/\\])test_(?=[^/\\]*\.py$)|[._-](?:test|spec)(?={CODE_SUFFIX}?$)"
_PYTHON_TEST_NAME = r"(?:^|[/\\])(?:test_[^/\\]*|[^/\\]*_test|tests?)\.py$"


def file_name(path: str) -> str:
    """On any system: the path may come from another machine."""
    return path.replace("\\", "/").rpartition("/")[2]


def module_name(path: str) -> str:
    """`Cart` for `../Cart`, `src/Cart.ios.tsx`, `Cart/index.js` and `Cart/__init__.py`."""
    *folders, name = path.replace("\\", "/").rstrip("/").split("/")
    name = name.partition("?")[0].removeprefix("#")
    for suffixes in ((*MODULE_SUFFIXES, "py"), MODULE_SUFFIXES + _PLATFORMS):
        stem, _, suffix = name.rpartition(".")
        name = stem if stem and suffix.lower() in suffixes else name
    return folders[-1] if name in ("index", "__init__") and folders and folders[-1].strip(".") else name


def subject_name(path: str) -> str:
    """What a module and its tests share: `cart` for `./Cart`, `Cart.test.js` and `test_cart.py`."""
    return module_name(re.sub(_TEST_AFFIX, "", path[-300:].lower()))


def candidate_files(module: str) -> list[str]:
    """Where an import may lead, as Node, TypeScript and bundlers resolve it."""
    stem = module.removesuffix(".js").removesuffix(".jsx")
    suffixes = (*MODULE_SUFFIXES, "json", "d.ts")
    return [module, *(f"{base}.{suffix}" for base in (stem, f"{module}/index") for suffix in suffixes)]


def same_path(one: str, other: str) -> bool:
    """A client may give one file by its relative path, and later by its absolute one."""
    shorter, longer = sorted(("/" + path.replace("\\", "/").lstrip("./") for path in (one, other)), key=len)
    return longer.endswith(shorter)


def language_of(path: str | None) -> str | None:
    ending = (path or "")[-4:].lower()
    return next((language for language, suffixes in SUFFIXES.items() if ending.endswith(suffixes)), None)


def is_script_path(path: str) -> bool:
    return language_of(path) == "javascript"


def is_prompt_path(path: str) -> bool:
    return path[-9:].lower().endswith(_PROMPT_SUFFIXES)


def is_test_path(path: str | None) -> bool:
    if path is not None and language_of(path) == "python":
        return re.search(_PYTHON_TEST_NAME, path[-300:]) is not None
    if path is None or not is_script_path(path):
        return False
    return _TEST_STEM.search(path[-300:].rpartition(".")[0].lower()) is not None
