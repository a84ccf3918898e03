import textwrap

import pytest

from router.verify.answers import extract_code, extract_files, is_edit

CODE = "import React from 'react';\n\nexport default () => <p>Hi</p>;\n"
ECHOED_TEST = "import App from './App';\ntest('a title that is longer than the module itself', () => {});\n"
WITH_FENCE = "const help = `\n```js\nrun();\n```\n`;\nexport default help;\n"


@pytest.mark.parametrize(
    "reply",
    [
        CODE,
        f"```\n{CODE}```",
        f"Here it is:\n\n```JSX\n{CODE}```\n\nIt greets.",
        f"src/App.js\n````javascript title=App.js\n{CODE}````\n",
        f"````js\n{CODE}```\n\nIt greets.",
        f"````js\n{CODE}```\nRun it:\n````sh\nnpm test\n````",
        f"~~~js\n{CODE}~~~",
        f"```bash\nexport PATH=/a/long/path/that/makes/this/the/largest/block/of/all\n```\n```js\n{CODE}```",
        f"```js\n{ECHOED_TEST}```\n```js\n{CODE}```\nUse it:\n```jsx\n<App />\n```",
        f"<think>\n```js\n{CODE}// a longer draft\n```\n</think>\n{CODE}",
        f"```js\n{CODE}",
        f"{CODE}```",
        f"App.js\n```js\n<<<<<<< SEARCH\n=======\n{CODE}>>>>>>> REPLACE\n```",
        f"Here is `App.js`: ```jsx\n{CODE}```\nIt greets.",
        f"A draft:\n```js\n{CODE}// longer\n```\n</think>\n\n```js\n{CODE}```",
        "1. Write this:\n\t```js\n" + "".join(f"\t{line}\n" for line in CODE.splitlines()) + "\t```",
        "1. Write this:\n   ```js\n" + "".join(f"   {line}\n" for line in CODE.splitlines()) + "   ```",
    ],
)
def test_the_module_is_found(reply):
    assert extract_code(reply) == CODE
    assert extract_code(reply.replace("\n", "\r\n")).replace("\r\n", "\n") == CODE
    assert not is_edit(reply)


def test_a_module_keeps_a_fence_of_its_own():
    assert extract_code(WITH_FENCE) == WITH_FENCE
    assert extract_code(f"````js\n{WITH_FENCE}````") == WITH_FENCE
    documented = f"/*\n```\nrun();\n```\n*/\n{CODE}"
    assert extract_code(f"````js\n{documented}```\nIt helps.") == documented
    commented = f"/**\n * Help.\n */\n// It has a fence.\n{WITH_FENCE}"
    assert extract_code(commented) == commented


def test_a_fence_may_close_on_the_last_line_of_code():
    assert extract_code(f"```js\n{CODE.rstrip()}```\nIt greets.") == CODE


def test_a_module_may_mention_the_tag_that_ends_reasoning():
    code = "const end = '</think>';\n" + CODE
    assert extract_code(code) == extract_code(f"Here:\n```js\n{code}```") == code


CART = "import './Cart.css';\nexport default function Cart() {\n  return <p>Empty</p>;\n}\n"
PADDING = "// and much more\n" * 20
ITEM = CART.replace("Cart", "Item") + PADDING


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", f"Use it:\n```jsx\nimport Cart from './Cart';\n{PADDING}export default () => <Cart />;\n```"),
        (f"**src/Item.jsx**\n\n```jsx\n{ITEM}```\n**src/Cart.jsx**", ""),
        ("", f"```jsx\n// Item.js\n{ITEM}```"),
        (f"```jsx\n{CART}// a draft\n```\nWait, that is wrong:", ""),
        ("", "Note the export:\n```jsx\nexport default Cart;\n```"),
    ],
    ids=["usage", "file with a heading", "file with a comment", "correction", "excerpt"],
)
def test_the_module_is_told_from_other_modules(before, after):
    assert extract_code(f"{before}\n```jsx\n{CART}```\n{after}", "Cart.test.js") == CART


@pytest.mark.parametrize("change", ["<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE", "@@ -1 +1 @@\n-a\n+b"])
def test_a_change_to_part_of_a_file_is_an_edit(change):
    assert is_edit(f"App.js\n```\n{change}\n```")


def test_an_edit_that_is_only_considered_is_no_edit():
    assert not is_edit(f"<think>\n@@ -1 +1 @@\n-a\n+b\n</think>\n```js\n{CODE}```")


DRAFT = f"```js\n{PADDING}{CODE.replace('Hi', 'Draft')}```"
FINAL = f"```js\n{CODE}```"
REASONING_TAGS = [
    *[
        (f"<{name}>", f"</{name}>")
        for name in ("thought", "Thinking", "reasoning", "seed:think", "scratchpad")
    ],
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
]


@pytest.mark.parametrize(("opens", "closes"), REASONING_TAGS)
@pytest.mark.parametrize(
    "layout",
    [
        "{opens}\n{draft}\n{closes}\n{code}",
        "{opens}Try this.\n{draft}\nNo.{closes}{final}",
        "{opens}\nI must end with `{closes}` later.\n```js\nconst a = 1;\n{closes}\n{final}",
        "Sure.\n{opens}\n{draft}\n{closes}\n{final}",
        "{final}\n{opens}\nOr this?\n{draft}\nNo.\n{closes}\nDone.",
        "{draft}\n{closes}\n{code}",
        "{final}\nIt ignores `{opens}` and `{closes}`, and also {closes}\n```sh\nnpm test\n```",
        "It strips `{opens}`:\n{final}\nIt stops at '{closes}'\n```js\nrun();\n```",
    ],
)
def test_reasoning_is_dropped_and_a_quoted_tag_is_not_reasoning(layout, opens, closes):
    reply = layout.format(opens=opens, closes=closes, draft=DRAFT, final=FINAL, code=CODE)
    assert extract_files(reply, "App.js") == {"": CODE}


@pytest.mark.parametrize(
    "code",
    [
        f"/**\n * Example:\n```\nhelp()\n```\n */\n{CODE}",
        f"/*\n```js\nhelp();\n```\n```js\nhelp(1);\n```\n*/\n{CODE}",
        f"/**\n * ```js\n * help();\n * ```\n */\n{CODE}",
        f"const a = `\n~~~\n</source>\n\\`\\`\\`\n`;\n{CODE}",
        f"const a = `\n<think>\nb\n</think>\n`;\n{CODE}",
        f"const fence = '```', glob = 'src/*', tick = /`/;\n{CODE}",
        "type A = 1;\nexport default () => (\n  <pre>\n    <code>\n      a\n    </code>\n  </pre>\n);\n",
    ],
)
@pytest.mark.parametrize(
    "layout",
    [
        "{}",
        "```js\n{}```\nRun:\n```\nnpm test\n```",
        "~~~\n{}~~~",
        "<source>\n{}</source>",
        "<pre>\n{}</pre>",
    ],
)
def test_code_keeps_the_fences_and_tags_in_it(layout, code):
    assert extract_files(layout.format(code), "App.js") == {"": code}


@pytest.mark.parametrize(
    "layout",
    [
        *[f"<{tag}>\n{{}}</{tag}>" for tag in ("code", "codeblock", "sourcecode", "answer")],
        "<answer>\nHere it is.\n```js\n{}```\n</answer>",
        "<answer>```js\n{}```</answer>",
        "1. Write this:\n   ```js\n{}   ```\n2. Run it.",
        "```markdown\nHere:\n```js\n{}```\nDone.\n```",
        "```js\n{}``` That is all.",
        '<pre><code class="js">\n{}</code></pre>',
        "It needs Node.js:\n``` js\n{}```",
        "This passes `App.test.js`:\n```js\n{}```",
        "It calls a function of `sum.js`:\n```js\n{}```",
    ],
)
def test_other_fences(layout):
    assert extract_files(layout.format(CODE), "App.js") == {"": CODE}


def test_a_quoted_block_loses_its_marks():
    assert extract_code("".join(f"> {line}\n" for line in FINAL.split("\n"))) == CODE


@pytest.mark.parametrize(
    "layout",
    [
        "```js\nsrc/App.js\n{}```",
        "```\nFile: ./src/App.js\n{}```",
        "```js\n# src/App.js\n{}```",
        "```js:src/App.js\n{}```",
        "```src/App.js\n{}```",
        '```jsx title="src/App.js"\n{}```',
        "### 1. `src/App.js`\n\n```js\n{}```",
        "It greets. Save this as src\\App.js:\n```js\n{}```",
        '<file path="src/App.js">\n{}</file>',
        '<file path="src/App.js">\n```js\n{}```\n</file>',
        "```js\nsrc/App.js\n<<<<<<< SEARCH\n=======\n{}>>>>>>> REPLACE\n```",
    ],
)
def test_a_file_keeps_the_path_that_the_reply_gives_it(layout):
    assert extract_files(layout.format(CODE), "App.js") == {"src/App.js": CODE}


LONG = f"{PADDING}const one = 1;\nexport function add(a, b) {{\n  return a + b * one;\n}}\n"


@pytest.mark.parametrize("caption", ["", "On reflection, use this instead:", "add.js"])
@pytest.mark.parametrize(
    "last",
    [
        "export const add = (a, b) => a - b;\n",
        "// Not one more.\nexport const add = (one, b) => one - b;\n",
        "function add(a, b) {\n  return a - b;\n}\nmodule.exports = { add };\n",
        "exports.add = (a, b) => a - b;\n",
    ],
)
def test_the_last_version_is_the_answer_however_short(caption, last):
    for first in ("", "add.js"):
        files = extract_files(f"{first}\n```js\n{LONG}```\n{caption}\n```js\n{last}```", "add.test.js")
        assert list(files.values()) == [last]


@pytest.mark.parametrize(
    "after",
    [
        "The core:\n```js\nexport function add(a, b) {\n  return a + b * one;\n}\n```",
        "```js\nexport function add(a, b) {\n  // ... as before\n}\n```",
        "If you prefer CommonJS:\n```js\nexports.add = (a, b) => a + b;\n```",
        "Usage:\n```js\n// main.js\nimport { add } from './add';\nexport default add;\n```",
        "add.test.js\n```js\ntest('adds', () => {});\n```",
        "Run `add.js`:\n```sh\nnode add.js\n```",
    ],
)
def test_excerpts_and_asides_are_no_part_of_the_answer(after):
    assert extract_files(f"```js\n{LONG}```\n{after}", "add.test.js") == {"": LONG}


ADD = "import { sum } from './sum';\nimport './add.css';\nexport default (a, b) => sum([a, b]);\n"
SUM = f"{PADDING}export const sum = (xs) => xs.reduce((a, b) => a + b, 0);\n"
STYLE = "p { color: red }\n"


@pytest.mark.parametrize(
    ("captions", "module"),
    [(("sum.js", "add.js", "add.css"), "add.js"), (("Create `sum.js`:", "", ""), ""), (("", "", ""), "")],
)
def test_several_files_come_with_the_module_first(captions, module):
    blocks = zip(captions, ("js", "js", "css"), (SUM, ADD, STYLE), strict=True)
    reply = "\n".join(f"{caption}\n```{language}\n{code}```" for caption, language, code in blocks)
    files = extract_files(reply, "add.test.js")
    assert list(files.items()) == [(module, ADD), ("sum.js", SUM), ("add.css", STYLE)]


def test_one_fence_may_hold_several_named_modules():
    files = extract_files(f"```js\n// sum.js\n{SUM}\n// add.js\n{ADD}```", "add.test.js")
    assert list(files.items()) == [("add.js", f"// add.js\n{ADD}"), ("sum.js", f"// sum.js\n{SUM}")]
    one = f"// add.js\nconst sum = () => 3;\n\n// main.js\n{ADD}"
    assert extract_files(f"```js\n{one}```", "add.test.js") == {"add.js": one}


def test_an_indented_block_is_code():
    assert extract_code(f"Here it is:\n\n{textwrap.indent(CODE, '    ')}\nIt greets.") == CODE


def test_each_file_counts_in_its_last_version():
    wrong = SUM.replace("a + b", "a - b")
    reply = f"add.js\n```js\n{ADD}```\nsum.js\n```js\n{SUM}```\nOr rather, sum.js:\n```js\n{wrong}```"
    assert extract_files(reply, "add.js") == {"add.js": ADD, "sum.js": wrong}


PYTHON = (
    'import math\n\n\ndef area(r):\n    """Use:\n```\narea(1)\n```\n    """\n    return math.pi * r * r\n'
)
PYTHON_TEST = "from shapes import area\n\ndef test_area():\n    assert area(0) == 0\n"


@pytest.mark.parametrize(
    "layout",
    [
        "{}",
        "```python\n{}```\nRun:\n```sh\npytest\n```",
        f"```python\n{PYTHON_TEST}```\n```py\n{{}}```\nUsage:\n```python\nx = area(2)\n```",
        "```python\ndef area(r):\n    return 0\n```\nOr rather:\n```python\n{}```",
        "<think>\n```python\ndef area(): pass\n```\n</think>\n{}",
        "```python\n{}```\nThe core:\n```python\ndef area(r):\n    return math.pi * r * r\n```",
    ],
)
def test_a_python_module_is_found(layout):
    assert extract_files(layout.format(PYTHON), "shapes.py") == {"": PYTHON}


def test_python_files_come_with_the_module_first():
    reply = f"```python\n# geo/units.py\nMM = 1\n```\ngeo/shapes.py\n```python\n{PYTHON}```"
    files = extract_files(reply, "geo/shapes.py")
    assert list(files.items()) == [("geo/shapes.py", PYTHON), ("geo/units.py", "MM = 1\n")]
