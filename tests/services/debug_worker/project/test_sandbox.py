"""What a project's scripts can reach. Every file and server here is the test's own."""

import os
import socket
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from services.debug_worker.project.scripts import Scripts, built_site
from shared.errors import SetupError
from tests.support.npm import package, run_script, running_in
from tests.support.waiting import eventually


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


def shell(project, commands, *hidden, **options):
    """What the commands print, when they are the project's build."""
    package(project, files={"build.sh": commands}, scripts={"build": "sh build.sh >out 2>&1; true"})
    assert Scripts(project, hidden, **options).run("build") == []
    return (project / "out").read_text()


@pytest.mark.parametrize("sandboxed", [True, False])
def test_only_the_project_is_read_and_written(project, tmp_path, monkeypatch, sandboxed):
    home = tmp_path / "home"
    secrets = [home / "key", tmp_path / "beside", project / ".env", project / "var/data/key"]
    for file in secrets:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("hush\n")
    monkeypatch.setenv("HOME", str(home))
    commands = "".join(f"cat {file}; echo changed > {file}\n" for file in secrets)
    commands += "echo built > made; mktemp > /dev/null && echo has-tmp"

    printed = shell(project, commands, project / ".env", project / "var/data", sandboxed=sandboxed)

    assert printed.count("hush") == (0 if sandboxed else len(secrets))
    assert {file.read_text() for file in secrets} == {"hush\n" if sandboxed else "changed\n"}
    assert (project / "made").read_text() == "built\n" and "has-tmp" in printed


def test_what_is_hidden_cannot_be_moved_out_from_under_its_mask(project):
    package(project, files={"var/data/key": "hush"})
    shell(project, "mv var moved", project / "var/data")
    assert (project / "var/data/key").is_file()


def test_the_hosts_loopback_is_out_of_reach(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        ask = f"""node -e "require('net').connect({server.getsockname()[1]}, '127.0.0.1', () => {{
            console.log('reached'); process.exit() }})" """
        assert "ECONNREFUSED" in shell(project, ask)
        assert shell(project, ask, sandboxed=False) == "reached\n"


def test_an_install_has_the_network_once(project, tmp_path):
    library = package(tmp_path / "package", name="lib", version="1.0.0", main="main.js")
    subprocess.run(["tar", "czf", "lib.tgz", library.name], cwd=tmp_path, check=True)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/lib.tgz"
        commands = {"build": "node main.js && rm -r node_modules", "test": "true"}
        scripts = Scripts(
            package(project, "require('lib')", scripts=commands, dependencies={"lib": address})
        )
        results = scripts.run("build"), scripts.run("test")
        server.shutdown()
    assert results == ([], []) and not (project / "node_modules").exists()


def test_nothing_is_left_for_git_or_an_editor_to_run(project):
    package(project, files={"ours/pre-push": "old", ".envrc": "old", "lib/part/.git/config": "old"})
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    subprocess.run(["git", "config", "core.hooksPath", "ours"], cwd=project, check=True)
    kept = [".git/config", "ours/pre-push", ".envrc", "lib/part/.git/config"]
    new = [".git/hooks/pre-commit", "ours/pre-commit", ".vscode/tasks.json", "src/.git/config"]
    new += ["bare/HEAD", "bare/config"]
    before = [(project / path).read_text() for path in kept]
    commands = "mv .git gone; mv lib moved; mkdir -p bare/objects; echo x >> package.json\n"
    commands += "".join(f"mkdir -p $(dirname {path}); echo x > {path}\n" for path in kept + new)

    shell(project, f"{commands}chmod 311 src")

    assert [(project / path).read_text() for path in kept] == before
    assert [path for path in new if (project / path).exists()] == []
    assert (project / "package.json").read_text().endswith("}")


def test_no_repository_can_be_made_and_a_linked_one_stays_linked(project):
    shell(project, "mkdir -p .git; echo x > .git/config")
    assert not (project / ".git").exists()

    package(project, files={"store/config": "old"})
    (project / ".git").symlink_to("store")
    shell(project, "echo x > .git/config; rm .git; mkdir .git; echo x > .git/config")
    assert (project / ".git").is_symlink() and (project / ".git/config").read_text() == "old"


def test_a_build_folder_that_leads_outside_is_not_played(project, tmp_path):
    package(tmp_path / "private", files={"index.html": "hush"})
    shell(project, "ln -s ../private dist")
    assert (project / "dist/index.html").is_file() and built_site(project) is None


def test_scripts_die_with_sportello(project):
    package(project, scripts={"build": "setsid sleep 600 & touch begun; sleep 600"})
    code = "import sys, pathlib; from tests.support.npm import run_script\n"
    code += "run_script(pathlib.Path(sys.argv[1]), 'build')"
    with subprocess.Popen([sys.executable, "-c", code, project]) as parent:
        eventually((project / "begun").exists)
        assert running_in(project)
        parent.kill()
    eventually(lambda: not running_in(project))


def test_without_a_working_bubblewrap_nothing_runs_unless_asked(project, tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    package(project, scripts={"build": "touch ran"})

    with pytest.raises(SetupError, match=r"No permissions.*--no-sandbox"):
        run_script(project, "build")
    assert not (project / "ran").exists()
    assert Scripts(project, sandboxed=False).run("build") == [] and (project / "ran").exists()


def test_a_project_that_holds_the_home_is_refused(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project))
    with pytest.raises(SetupError, match="a folder of its own"):
        run_script(package(project, scripts={"build": "true"}), "build")
