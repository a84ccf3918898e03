import pytest

from router.verify.answers import extract_code, is_edit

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
