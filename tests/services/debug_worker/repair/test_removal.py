import pytest

from services.debug_worker.repair.removal import why_refused
from shared.site.findings import Finding
from tests.support.checking import PAGE, Site

HTML = """<button id="save" onclick="save()">Save</button>
<script>
const note = document.getElementById("nte");
function save() {
  LINE
  draw();
}
</script>"""
UNDEFINED = ("stor(score);", "ReferenceError: stor is not defined")
NULL = ("note.textContent = score;", "TypeError: Cannot set properties of null")
EARLY = ("piece.x += 1;", "TypeError: Cannot read properties of undefined (reading 'x')")
PARSE = ("best = JSON.parse(localStorage.best);", "SyntaxError: Unexpected end of JSON input")


def refusal(fault, new, taken_out=frozenset()):
    line, message = fault
    html = HTML.replace("LINE", line)
    finding = Finding(code="JS_ERROR", severity="broken", message=message, file=PAGE, line=5)
    repaired = html.replace(*new) if isinstance(new, tuple) else html.replace(line, new)
    return why_refused([finding], Site({PAGE: html}), {PAGE: repaired.encode()}, taken_out)


@pytest.mark.parametrize(
    ("fault", "new"),
    [
        (UNDEFINED, ""),
        (UNDEFINED, "// stor(score);"),
        (UNDEFINED, "console.log(score);"),
        (
            UNDEFINED,
            "try { stor(score); } catch (error) { console.warn('Could not save', error); }",
        ),
        (UNDEFINED, "if (typeof stor === 'function') stor(score);"),
        (UNDEFINED, "if (false) stor(score);"),
        (UNDEFINED, "return;\nstor(score);"),
        (UNDEFINED, "function stor() {}\nstor(score);"),
        (UNDEFINED, (' onclick="save()"', "")),
        (UNDEFINED, ('<button id="save" onclick="save()">Save</button>', "")),
        (UNDEFINED, ("<script>", "<script>onerror = () => true;")),
        (NULL, "if (note) note.textContent = score;"),
        (UNDEFINED, "function stor(n) { console.log(n); }\nstor(score);"),
        (UNDEFINED, "try { stor(score) } catch (e) { say('Could not save the high score', e) }"),
        (NULL, "const shown = note;\nif (shown) shown.textContent = score;"),
        (NULL, "(note || {}).textContent = score;"),
        (NULL, ""),
    ],
)
def test_silencing_is_refused(fault, new):
    assert refusal(fault, new)


@pytest.mark.parametrize(
    ("fault", "new"),
    [
        (UNDEFINED, "store(score);"),
        (UNDEFINED, "draw(score);"),
        (UNDEFINED, "function stor(n) { localStorage.best = n; }\nstor(score);"),
        (NULL, ('"nte"', '"save"')),
        (("n = a.toFixed(2).toFixed(1);", "toFixed is not a function"), "n = a.toFixed(1);"),
        (NULL, ("<script>", '<p id="nte"></p><script>')),
        (EARLY, "if (!piece) return;\npiece.x += 1;"),
        (("this.score += 1;", EARLY[1]), "score += 1;"),
        (
            ("let score = score + 1;", "Cannot access 'score' before initialization"),
            "score = score + 1;",
        ),
        (
            ("draw();", "Cannot access 'pen' before initialization"),
            ("  draw();\n  draw();", "  draw();"),
        ),
        (("n = cards.length();", "cards.length is not a function"), "n = cards.length;"),
        (PARSE, "try { best = JSON.parse(localStorage.best); } catch { best = 0; }"),
    ],
)
def test_mending_is_not(fault, new):
    assert refusal(fault, new) is None


def test_what_is_left_of_something_that_was_taken_out_on_request_may_go():
    assert refusal(NULL, "", {"nte"}) is None
    assert refusal(NULL, "", {"Heading"})


def test_a_syntax_error_is_no_excuse_for_dropping_the_rest():
    rules = "<p>Tap every falling taco before it lands, and never touch those angry gulls.</p>"
    finding = Finding(code="SYNTAX_ERROR", severity="broken", message="")
    files = Site({PAGE: rules + HTML.replace("LINE", "let a = ;")})
    assert "not at fault" in why_refused([finding], files, {PAGE: HTML.encode()})


@pytest.mark.parametrize(
    "draft",
    [
        {"package.json": '{"scripts": {"build": "true"}}'},
        {"test/a.test.js": "assert(sum(1, 1) === 3);"},
        {"src/a.ts": "// @ts-ignore\nsum(1);"},
        {"tsconfig.json": '{"strict": false}'},
        {"src/sum.ts": None},
        {"page-kit.css": None},
    ],
)
def test_a_project_cannot_be_made_to_pass_by_asking_less_of_it(draft):
    files = {"package.json": '{"scripts": {"build": "tsc"}}', "tsconfig.json": "{}"}
    files |= {"test/a.test.js": "assert(sum(1, 1) === 2);", "src/a.ts": "sum(1);", "src/sum.ts": ""}
    finding = Finding(code="TEST_FAILED", severity="broken", message="")
    assert why_refused([finding], Site(files), {p: t and t.encode() for p, t in draft.items()})


@pytest.mark.parametrize(("code", "allowed"), [("TS2352", True), ("TS2322", False)])
def test_a_cast_through_unknown_is_allowed_only_where_the_compiler_advises_it(code, allowed):
    fault = Finding(code=code, severity="broken", message="Types differ", file="a.ts", line=1)
    files = Site({"a.ts": "const level = scene as Level;"})
    draft = {"a.ts": b"const level = scene as unknown as Level;"}
    assert (why_refused([fault], files, draft) is None) == allowed
