"""Healing of tool arguments. The cases here and in tool_arguments.jsonl are model-labelled."""

import contextlib
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from services.agent_worker.healing.arguments import heal
from services.agent_worker.healing.strings import BadArguments

LINES = Path(__file__).with_name("tool_arguments.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]
seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)

A = {"path": "a.html"}
CALL = json.dumps(A)


def healed(raw):
    return heal(raw).arguments


def outcome(raw):
    try:
        return healed(raw)
    except BadArguments:
        return None


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_labelled_case(case):
    assert outcome(case["raw"]) == case["expect"]


@pytest.mark.parametrize(
    "raw",
    [
        f"\ufeff{CALL}",
        f"```\n{CALL}",
        f"```json{CALL}```",
        f"`{CALL}`",
        f"'{CALL}'",
        f"json\n{CALL}",
        f"{{{CALL}}}",
        f"{CALL}]}}",
        f"{CALL},",
        f"{CALL}{{}}",
        f"{CALL}\n{CALL}",
        f"{CALL} // done",
        f"{CALL}</tool_call><|im_end|>",
        f"/**/cb_1({CALL})",
        f"arguments = {CALL}",
        f"functions.read_file:0{CALL}",
        f"[TOOL_CALLS]read_file[ARGS]{CALL}",
        f"<function=read_file>{CALL}</function>",
        f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read_file\n```json\n{CALL}\n```",
        f'<tool_call>\n{{"name": "read_file", "arguments": {CALL}}}\n</tool_call>',
        f'<think>Maybe {{"path": "b.html"}}?</think>{CALL}',
        f'I\'ll fill the {{title}} slot on the "Tides" page: {CALL} Then "Ebb" is next.',
        f"Here's the call [1 of 1]:\n```json\n{CALL}\n```\nLet me know!",
        f"```json\n{json.dumps(CALL)}\n```",
        json.dumps(json.dumps(CALL)),
        json.dumps(CALL)[1:-1],
        "<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a.html</arg_value></tool_call>",
        "<function=read_file>\n<parameter=path>\na.html\n</parameter>\n</function>",
        '<｜DSML｜parameter name="path" string="true">a.html</｜DSML｜parameter>',
        'read_file(path="a.html")',
        'read_file({path: "a.html"})',
        'read_file({"path": "a.html");',
        '"path": "a.html"',
        'path: "a.html"}',
        '{"path": "a.html"]',
        '{,"path": "a.html",,}',
        '{"path": "a.html", "path": "a.html"}',
        '{"path": "a.html" # it\'s the "main" page\n}',
        '{/* which */ "path": /* this */ "a.html" /* } */}',
        '{"path": "a.html"<|tool_call_end|>',
        '```json\n{"path": "a.html"\n```',
        "{‘path’: ‘a.html’}",
        "{path: `a.html`}",
        '{"path": """a.html"""}',
        '{"path":\xa0"a.html"}',
    ],
)
def test_the_syntax_round_the_strings_is_mended(raw):
    assert heal(raw).arguments == A
    assert heal(raw).repairs


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (" \n", {}),
        ("list_files()", {}),
        ("```json\n{}\n```", {}),
        ('{"a": true', {"a": True}),
        ('{"a": {"b": [1, 2]', {"a": {"b": [1, 2]}}),
        ('{"a": ["x", "y"}', {"a": ["x", "y"]}),
        ('{"a": ["x"\n"y"]}', {"a": ["x", "y"]}),
        ('{"a": [{"b": "x"} {"b": "y"]}', {"a": [{"b": "x"}, {"b": "y"}]}),
        ('{"a": "x""b": "y"}', {"a": "x", "b": "y"}),
        ('{"a": "", "b": "",}', {"a": "", "b": ""}),
        ('{"a": "x", b: -1.5e3}', {"a": "x", "b": -1500.0}),
        ("{'a': ('x', 'y'), 'b': False}", {"a": ["x", "y"], "b": False}),
        ("{'a': 'It\\'s \"ok\"'}", {"a": 'It\'s "ok"'}),
        ("{'a': 'It's high tide'}", {"a": "It's high tide"}),
        ("{'a': 'find('pier');'}", {"a": "find('pier');"}),
        ("{“a”: “She said “hi” twice”}", {"a": "She said “hi” twice"}),
        ('{“a”: “<p class="x">”}', {"a": '<p class="x">'}),
        ('{"a": "<a href=\\"x">y</a>"}', {"a": '<a href="x">y</a>'}),
        ('{"a": "<|tool_call_end|>",}', {"a": "<|tool_call_end|>"}),
        ('{"a": "x(\\d);\\nfoo(/\\s+/)"}', {"a": "x(\\d);\nfoo(/\\s+/)"}),
    ],
)
def test_values_keep_their_meaning(raw, expected):
    assert healed(raw) == expected


@pytest.mark.parametrize(
    "content",
    [
        '<a href="#top">Up</a>\n',
        '<script src="//cdn.example/x.js"></script>\n',
        '<img alt="" src="a.png">',
        '<p style="color: red" title="a, b">x</p>',
        'show("a", "b");',
        'rows.join(", ");',
        'const all = ["a", "b"];',
        'const o = {a: "x", b: "y"};',
        'x = ok ? "yes" : "no";',
        'say("Score: " + score + " points");',
        'She said "go", and left.',
        'She said "go"',
        'p::after { content: ""; }',
    ],
)
def test_unescaped_quotes_stay_in_the_string(content):
    assert healed(f'{{"content": "{content}", "n": 1}}') == {"content": content, "n": 1}
    assert healed(f'{{"content": "{content}"}}') == {"content": content}


@pytest.mark.parametrize(
    "raw",
    [
        "{",
        "null",
        '""',
        '"a.html"',
        f"[{CALL}]",
        f"[{CALL}, {CALL}",
        "body {margin: 0}",
        "<style>\n.a, #b>*{margin:0}\n</style>",
        "function go() {}",
        'const best = {"score": 1};',
        '{"count": 3',
        '{"a": tru',
        '{"a": "x",',
        '{"a": "x", "b"',
        '{"a": "x", "b": }',
        '{"a": ["x", "y"',
        '{"a": [1,,2]}',
        '{"a": "x", ...}',
        '{"a": ["x", /* ... */]}',
        '{"a": 1 // note, "b": 2}',
        '{"a": "x}',
        '{"a": "x\\"}',
        '{"a": "<a href="',
        '{"a": "She said "',
        '{"a": "<a href="x"',
        '{"a": "<a href="x">y</a>"',
        '{"a": "o = {k: "x"}',
        '{"a": "s.split("}"); more',
        '{"a": "s.split("}");"}',
        '{"a": "if (c == "]',
        '{"a": "<p>" + name + "</p>"}',
        '{"a": "<p>" + "</p>"}',
        '{"a": "<p>" "</p>"}',
        '{"a": "<p>", "</p>"}',
        '{"a": "x"; "b": "y"}',
        '{"a": "x, "b": "y"}',
        '{"a": "x", "b: "y"}',
        '{"a": "x", b": "y"}',
        '{"a": "x", "b" "y"}',
        '{"a": ""x""}',
        '{"a": "x"}, "b": "y"}',
        '{"a": "x"} count: 3',
        '{"a": "x"}\n<p>The page</p>',
        'rest", "b": {"c": 1}}',
        '{"a": "<h1>Ti{"a": "<h1>Tides</h1>"}',
        '{"a": "<h1>Ti<|tool_call_begin|>f:1<|tool_call_argument_begin|>{}",}{',
        f'{CALL}{{"pa',
        f"{CALL}<|tool_call_end|><|tool_call_begin|>functions.read_file:1",
        f"<tool_call>{{}}</tool_call><tool_call>{CALL}</tool_call>",
        '{"a": 1}{"a": true}',
        '{"a": {"b": 1, "b": 2}}',
        '{"a": NaN}',
        '{"a": 1e999}',
        '{"a": 007}',
        '{"a": a.html}',
        '{"a": "\\ud83c"}',
        '{"a": "\\u00"}',
        '{"a": "it\\\'s"}',
        '{"a": "/\\bword\\d/"}',
        '{"a": "/[\\s\\n]+/"}',
        '{"a": "C:\\site\\new"}',
        "{'a': 'caf\\xe9'}",
        '"{\\"a\\": \\"f() {}',
        "<function=write>\n<parameter=path>\na.html\n</parameter>\n<parameter=content>\n<p>",
    ],
)
def test_missing_text_and_double_readings_are_refused(raw):
    with pytest.raises(BadArguments) as refusal:
        healed(raw)
    assert "<|" not in str(refusal.value)
    assert len(str(refusal.value)) < 300


def test_repairs_are_named():
    repairs = heal("```json\n{'path': 'a.html',}\n```").repairs
    assert set(repairs) == {"fence", "quotes", "trailing_comma"}


@pytest.mark.parametrize("lead", ["", '{"a": ', '{"a": "', CALL])
@pytest.mark.parametrize(
    "piece", ["[", '{"a":', "{", '"', '" /*', " ", "a", "\\", "`", "<|", "{}", "<parameter=a>"]
)
def test_absurd_input_is_refused_or_read_without_its_junk(lead, piece):
    assert outcome(lead + piece * (60_000 // len(piece)) + "x") in (None, outcome(lead))


PIECES = [*"\"'\\{}[],:=( \n#“”’aé🌊", "//", "/*", "*/", "```", "True", '", "', "<|tool_call_end|>"]
texts = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
values = st.recursive(
    texts | st.integers() | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)
calls = st.dictionaries(st.sampled_from(["path", "content", "n"]) | texts, values, max_size=3)
plain_calls = st.dictionaries(st.sampled_from(["path", "content", "n"]), texts, min_size=1)


@seeded
@given(calls, st.booleans(), st.sampled_from([None, 2]))
def test_valid_input_is_never_altered(call, ascii_only, indent):
    assert heal(json.dumps(call, ensure_ascii=ascii_only, indent=indent)) == (call, ())


@seeded
@given(plain_calls)
def test_mending_never_reaches_inside_a_string(call):
    raw = json.dumps(call, ensure_ascii=False)
    for broken in (f"```json\n{raw}\n```", f"Sure: {raw} Done.", raw[:-1] + ",}", repr(call)):
        assert healed(broken) == call
    assert outcome(raw[:-1]) in (call, None)


@seeded
@given(calls, st.sampled_from(["", "```json\n", "write_file("]))
def test_no_prefix_that_ends_inside_a_string_is_accepted(call, lead):
    raw = json.dumps(call, ensure_ascii=False)
    inside = escaped = False
    for at, char in enumerate(raw):
        inside ^= char == '"' and not escaped
        escaped = char == "\\" and not escaped
        if inside:
            assert outcome(lead + raw[: at + 1]) is None


@seeded
@given(st.lists(texts).map("".join))
def test_noise_raises_nothing_but_a_refusal(raw):
    with contextlib.suppress(BadArguments):
        json.dumps(healed(raw), allow_nan=False)


def test_a_large_call_is_not_compared_with_every_empty_object_after_it():
    call = {"content": "x" * 1_500_000}
    assert healed(json.dumps(call) + "{}" * 50_000) == call


@pytest.mark.parametrize("depth", [100, 10_000])
@pytest.mark.parametrize(
    "form", ['{"a": %s}', "{a: %s}", '<parameter name="a" string="false">%s</parameter>']
)
def test_deep_nesting_is_refused(form, depth):
    with pytest.raises(BadArguments, match="nested too deeply"):
        heal(form % ("[" * depth + "]" * depth))
