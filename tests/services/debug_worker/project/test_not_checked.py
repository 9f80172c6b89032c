"""Scripts that cannot do their work here. The samples of output are written, not recorded."""

import json

import pytest

from services.debug_worker.project.not_checked import read_run
from tests.support.npm import package, probe_dev, run_script
from tests.support.phaser import copy_game

NATIVE = {
    "node_modules/native/package.json": json.dumps({"scripts": {"install": "node-gyp rebuild"}}),
    "node_modules/native/index.js": "require('./build/Release/native.node');",
    "node_modules/fetched/package.json": json.dumps({"scripts": {"postinstall": "node get.js"}}),
    "node_modules/fetched/index.js": "require('./vendor/engine');",
}


def codes(findings):
    return [finding.code for finding in findings]


@pytest.mark.parametrize(
    "output",
    [
        "No tests found, exiting with code 1\nRun with `--passWithNoTests` to exit with code 0",
        'Error: No test files found: "test"',
        "Error: No tests found",
        "  ✘ Couldn\u2019t find any files to test",
        "Started\n\nNo specs found\nIncomplete: No specs found",
        "Error: Could not locate the bindings file. Tried:\n → build/better_sqlite3.node",
        'Error: Could not load the "sharp" module using the linux-x64 runtime',
        "Error: Cannot find module @rollup/rollup-linux-x64-gnu. npm has a bug",
        "  ● Test suite failed to run\n\n    Cannot find module '../build/a.node' from 'b.js'",
        "Error: libcairo.so.2: cannot open shared object file: No such file or directory",
        "Error: browserType.launch: Executable doesn't exist at /tmp/home/.cache/chrome",
        "The cypress npm package is installed, but the Cypress binary is missing.",
        "TypeError: fetch failed\n at a\n at b\n at c\n [cause]: Error: getaddrinfo EAI_AGAIN a",
        "Error: spawn ffmpeg ENOENT",
    ],
)
def test_an_obstacle_is_no_fault(tmp_path, output):
    assert codes(read_run("test", 1, output, tmp_path)) == ["NOT_CHECKED"]


@pytest.mark.parametrize(
    ("output", "code"),
    [
        ("Error: Cannot find module './levels'\nRequire stack:\n- main.js", "UNRESOLVED_IMPORT"),
        ("FAIL a.test.js > a\nAssertionError: expected 'No tests found' to be ''", "TEST_FAILED"),
        ("sh: 1: git: not found\nTypeError: a is not a function", "TypeError"),
    ],
)
def test_a_fault_that_looks_like_one_is_still_a_fault(tmp_path, output, code):
    assert codes(read_run("test", 1, output, tmp_path)) == [code]


@pytest.mark.parametrize(
    "command",
    [
        'echo "Error: no test specified" && exit 1',
        "node --test",
        "node --test missing/",
        "no-such-runner",
        "node -e \"require('native')\"",
        "node -e \"require('fetched')\"",
    ],
)
def test_tests_that_cannot_run_are_not_called_passed_or_failed(tmp_path, command):
    package(tmp_path, files=NATIVE, scripts={"test": command})
    assert codes(run_script(tmp_path, "test")) == ["NOT_CHECKED"]


def test_a_dev_server_that_cannot_run_here_is_not_checked(tmp_path):
    assert codes(probe_dev(package(tmp_path, scripts={"dev": "no-such-server"}))) == ["NOT_CHECKED"]


def test_a_real_failure_beside_an_obstacle_is_kept(tmp_path):
    tests = {"a.test.js": "require('native');", "b.test.js": "hero.jump();"}
    package(tmp_path, files=NATIVE | tests, scripts={"test": "node --test"})
    assert codes(run_script(tmp_path, "test")) == ["ReferenceError", "NOT_CHECKED"]


def test_vitest_with_no_test_files_is_not_checked(tmp_path):
    (copy_game(tmp_path) / "test/LevelManager.test.ts").unlink()
    assert codes(run_script(tmp_path, "test")) == ["NOT_CHECKED"]
