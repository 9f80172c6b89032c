from pathlib import Path

import pytest

from services.debug_worker.project.output import parse_output

NO_MODULE = "Cannot find module './x' or its corresponding type declarations."

CASES = {
    "tsc, repeated": (
        f"src/a.ts(3,20): error TS2307: {NO_MODULE}\n" * 2
        + f"src/b.ts(1,20): error TS2307: {NO_MODULE}\n"
        + "error TS18003: No inputs were found.\n",
        [
            ("TS2307", NO_MODULE, "src/a.ts", 3),
            ("TS2307", NO_MODULE, "src/b.ts", 1),
            ("TS18003", "No inputs were found.", None, None),
        ],
    ),
    "tsc, pretty": (
        "\x1b[96msrc/a.ts\x1b[0m:5:14 - \x1b[91merror\x1b[0m TS2415: Class 'A' is.\r\n"
        "  Property 'b' is private.\r\n\r\n5 class A extends B {\r\n        ~\r\n",
        [("TS2415", "Class 'A' is.\n  Property 'b' is private.", "src/a.ts", 5)],
    ),
    "rollup, unresolved": (
        'error during build:\nCould not resolve "./x" from "src/a.ts"\nfile: /my game/src/a.ts\n',
        [("UNRESOLVED_IMPORT", "Cannot resolve import './x'", "src/a.ts", None)],
    ),
    "rollup, not exported": (
        'error during build:\nsrc/a.ts (5:9): "T" is not exported by "src/t.ts".\n',
        [("MISSING_EXPORT", "'T' is not exported by 'src/t.ts'", "src/a.ts", 5)],
    ),
    "vite, syntax": (
        "error during build:\n[vite:esbuild] Transform failed with 1 error:\n"
        '/my game/src/a.ts:13:20: ERROR: Unexpected "]"\nfile: /my game/src/a.ts:13:20\n',
        [("BUILD_ERROR", 'Unexpected "]"', "src/a.ts", 13)],
    ),
    "vite, JSON": (
        "error during build:\n[vite:json] [plugin vite:json] src/c.json (3:28): Failed to parse\n",
        [("BUILD_ERROR", "Failed to parse", "src/c.json", 3)],
    ),
    "esbuild": (
        '✘ [ERROR] Could not resolve "./x"\n\n    src/a.ts:2:29:\n\nError: Command failed: esbuild',
        [("UNRESOLVED_IMPORT", "Cannot resolve import './x'", "src/a.ts", 2)],
    ),
    "vitest": (
        " FAIL  test/a.ts > adds\nAssertionError: expected 1 to be 2\n ❯ test/a.ts:3:11\n"
        " FAIL  test/a.ts > jumps\nTypeError: a is not a function\n ❯ jump src/a.ts:5:15\n",
        [
            ("TEST_FAILED", "Test 'test/a.ts > adds' failed: expected 1 to be 2", "test/a.ts", 3),
            ("TypeError", "a is not a function", "src/a.ts", 5),
        ],
    ),
    "jest": (
        "FAIL ./a.test.js\n  ● adds\n\n    expect(received).toBe(expected)\n\n"
        "    Expected: 2\n    Received: 1\n\n      at Object.toBe (a.test.js:2:13)\n",
        [
            (
                "TEST_FAILED",
                "Test 'adds' failed: expect(received).toBe(expected) Expected: 2 Received: 1",
                "a.test.js",
                2,
            )
        ],
    ),
    "a stack that starts in a library": (
        "RangeError: Maximum call stack size exceeded\n"
        "    at f (/my game/node_modules/phaser/phaser.js:9:1)\n"
        "    at g (node:internal/main.js:4:1)\n    at h (file:///my%20game/src/a.js:7:3)\n",
        [("RangeError", "Maximum call stack size exceeded", "src/a.js", 7)],
    ),
    "node, syntax": (
        "file:///my%20game/a.mjs:2\nlet a = ;\n        ^\n\nSyntaxError: Unexpected token ';'\n",
        [("SyntaxError", "Unexpected token ';'", "a.mjs", 2)],
    ),
    "phaser": (
        'Texture "hero" not found\nMissing animation: walk\nMissing animation: walk\n'
        'Scene key not found: Boss\nError: Audio key "ding" missing from cache\n',
        [
            ("TEXTURE_NOT_FOUND", "Texture 'hero' not found", None, None),
            ("ANIMATION_NOT_FOUND", "Animation 'walk' not found", None, None),
            ("SCENE_NOT_FOUND", "Scene 'Boss' not found", None, None),
            ("AUDIO_NOT_FOUND", "Audio 'ding' not found", None, None),
        ],
    ),
    "talk of errors": (
        "✓ throws TypeError: when empty\nFound 0 errors.\nnot ok 1 - later # TODO\n",
        [],
    ),
}


@pytest.mark.parametrize(("output", "expected"), CASES.values(), ids=CASES)
def test_each_error_is_read_once_with_its_place(output, expected):
    findings = parse_output(output, Path("/my game"))

    assert [(f.code, f.message, f.file, f.line) for f in findings] == expected
