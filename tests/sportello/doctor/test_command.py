"""`sportello doctor`, against the fakes."""

import os
import socket
import subprocess
import sys

import pytest

from shared.disks import disk_full
from shared.services import Service
from sportello.doctor import command as doctor
from tests.fakes.discord import FakeDiscord
from tests.fakes.github import TOKEN, FakeGitHub
from tests.fakes.providers import FakeAnthropic, FakeGemini, FakeOllama, FakeOpenAI
from tests.support.dashboard import Gateway
from tests.support.disks import small_disk
from tests.support.git import git


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Run the checks of one subject, and return the exit code and all that was printed."""
    checks = doctor.CHECKS
    monkeypatch.setattr(doctor, "configure_logs", lambda *_: None)

    def run(subject, **environment):
        with monkeypatch.context() as patch:
            patch.setattr(doctor, "CHECKS", [check for check in checks if check[1] == subject])
            for name, value in ({"SPORTELLO_HOME": tmp_path / "home"} | environment).items():
                patch.setenv(name, str(value))
            code = doctor.doctor()
        printed = "".join(capsys.readouterr())
        assert printed.count("Next: ") >= printed.count("FAIL ")
        for name, value in environment.items():
            assert not name.endswith(("_TOKEN", "_KEY")) or value not in printed
        return code, " ".join(printed.split())

    return run


@pytest.fixture
def dead_port():
    """Ours, so nothing else is there, and refusing connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return {"GUI_PORT": str(a.getsockname()[1]), "SITE_PORT": str(b.getsockname()[1])}


def test_with_nothing_set_up_nothing_is_broken(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "sportello", "doctor"],
        env=os.environ | free_ports() | {"SPORTELLO_HOME": str(tmp_path / "home")},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stdout + done.stderr
    rows = [line.split()[:2] for line in done.stdout.splitlines() if line[:1].islower()]
    verdicts = {subject: verdict for verdict, subject in rows}
    # These two depend on the machine.
    assert {verdicts.pop("Disk"), verdicts.pop("Sandbox")} <= {"ok", "warn"}
    assert verdicts == {
        **dict.fromkeys(["Discord", "Model", "Pages", "Play"], "off"),
        **dict.fromkeys(["Push", "Browser", "Bubblewrap", "PostgreSQL", "Redis", "Ports"], "ok"),
    }
    assert not (tmp_path / "home/servers.json").exists()


def test_a_full_disk_is_named_before_the_data_folder_exists(run, tmp_path):
    with small_disk(tmp_path / "disk") as disk:
        home = disk.path / "not/yet"
        assert "SPORTELLO_HOME" not in run("Disk", SPORTELLO_HOME=home)[1]
        disk.fill()
        code, said = run("Disk", SPORTELLO_HOME=home)
        assert code == 1
        assert "FAIL Disk The disk for the data folder (SPORTELLO_HOME) is full." in said
        assert "(SITE_REMOTE) is full" in run("Disk", SITE_REMOTE=disk.path)[1]
        assert "(TMPDIR) is full" in run("Disk", TMPDIR=disk.path)[1]


def test_a_browser_without_its_sandbox_is_pointed_out(run, chromium, tmp_path, monkeypatch):
    refusing = tmp_path / "chromium"
    refusing.write_text(
        f'#!/bin/sh\ncase "$*" in *--no-sandbox*) exec "{chromium}" "$@";; esac\nexit 1\n'
    )
    refusing.chmod(0o755)
    for user, reason in ((0, "it runs as root"), (1000, "the system refuses it one")):
        monkeypatch.setattr(os, "geteuid", lambda user=user: user)
        code, said = run("Browser", CHROMIUM_PATH=refusing)
        assert (code, "warn Sandbox" in said, f"because {reason}" in said) == (0, True, True)


def test_what_a_running_worker_reports_is_passed_on(run, jobs):
    with Gateway(jobs) as gateway:
        for service in Service:
            jobs.bus.mark_alive(service)
        jobs.bus.report_problems(Service.PUBLISHER, [disk_full("its volume")])
        code, said = run("Ports", GUI_PORT=gateway.settings.gui_port)
    assert (code, "FAIL Services The disk for its volume is full." in said) == (1, True)


def test_a_wrong_setting_is_named_and_not_shown(run):
    code, said = run("Discord", DISCORD_TOKEN="two words")

    assert code == 1
    assert "FAIL Settings Wrong setting: DISCORD_TOKEN has a space" in said


def test_discord_is_checked_without_connecting(run):
    with FakeDiscord() as discord:
        code, said = run("Discord", **discord.env, CHANNEL_ID=discord.channel_id)
        assert code == 0
        assert "ok Intent" in said
        assert f"client_id={discord.bot_id}&scope=bot+applications.commands&permissions=" in said
        assert f"in Gordita Beach ({discord.guild_id})" in said
        assert "can see #general" in said

        code, said = run("Discord", **discord.env | {"DISCORD_TOKEN": "not.the.token"})
        assert (code, "Reset Token" in said) == (1, True)

        channels = f"5,{discord.channel_id}"
        code, said = run("Discord", **discord.env, GUILD_IDS=7, CHANNEL_ID=channels)
        assert code == 1
        assert "FAIL Servers GUILD_IDS lists 7" in said
        assert "FAIL Channel the bot cannot see 5" in said
        assert "FAIL Channel #general is in a server that is not served" in said

        discord.add_guild()
        assert "warn Servers" in run("Discord", **discord.env)[1]
    assert (discord.identifies, discord.violations) == (0, [])


def test_a_new_application_is_told_of_the_intent_and_the_invitation(run):
    with FakeDiscord(privileged_intents=False) as discord:
        code, said = run("Discord", **discord.env)
        assert code == 0
        assert "warn Intent Message Content is off" in said

        discord.leave_guild(discord.guild_id)
        code, said = run("Discord", **discord.env)
        assert code == 1
        assert "FAIL Servers the bot is in no server Next: Open the invite link above" in said


def test_the_key_and_every_preset_are_checked(run, openrouter):
    code, said = run("Model", **openrouter.env, LLM_MODEL="z-ai/glm-5.4:nitro")
    assert (code, "ok Model" in said, "ok Presets" in said, "warn" in said) == (
        0,
        True,
        True,
        False,
    )

    code, said = run("Model", **openrouter.env | {"OPENROUTER_API_KEY": "sk-or-revoked"})
    assert (code, "refused OPENROUTER_API_KEY" in said) == (1, True)

    openrouter.key["limit_remaining"] = 0
    openrouter.models["qwen/qwen4-max"]["expiration_date"] = "2031-01-01"
    code, said = run("Model", **openrouter.env)
    assert code == 1
    assert "FAIL Model OPENROUTER_API_KEY has reached its spending limit" in said
    assert "warn Presets qwen/qwen4-max is withdrawn on 2031-01-01" in said


def test_a_retired_model_is_named_with_its_replacement(run, openrouter):
    openrouter.models["z-ai/glm-6"] = openrouter.models.pop("z-ai/glm-5.4")
    del openrouter.models["perplexity/sonar"]
    code, said = run("Model", **openrouter.env)
    assert code == 0
    assert "warn Presets OpenRouter does not list z-ai/glm-5.4, so z-ai/glm-6 answers" in said
    assert (
        "perplexity/sonar, so z-ai/glm-6 answers instead Next: Name another model for stages.search"
        in said
    )

    code, said = run("Model", **openrouter.env, LLM_MODEL="moonshotai/kimi-k2-thinking")
    assert code == 1
    assert "kimi-k2-thinking, so moonshotai/kimi-k3.1-pro answers instead" in said


def test_a_server_of_ones_own_never_sees_openrouters_key(run):
    with FakeOllama() as ollama:
        own = {"OPENROUTER_API_KEY": "sk-or-1", "LLM_BASE_URL": ollama.url, "LLM_MODEL": "coder"}
        assert run("Model", **own)[0] == 0
        code, said = run("Model", **own | {"LLM_MODEL": "codr"})
        assert (code, "lists coder, llama:8b, not codr" in said) == (1, True)
        assert "ends in /v1" in run("Model", **own | {"LLM_BASE_URL": ollama.url[:-3]})[1]
    assert set(ollama.authorizations) == {None}


@pytest.mark.parametrize("provider", [FakeOpenAI, FakeGemini, FakeAnthropic])
def test_a_provider_that_is_called_directly_passes_only_when_set_up_right(run, provider):
    with provider() as server:
        code, said = run("Model", **server.env)
        assert (code, "ok Presets" in said) == (0, True)
        code, said = run("Model", **server.env | {"LLM_API_KEY": "wrong-key"})
        assert (code, "refused the key" in said) == (1, True)
        assert "not nonesuch" in run("Model", **server.env | {"LLM_MODEL": "nonesuch"})[1]


def test_bedrock_passes_with_a_bearer_key_alone(run):
    bedrock = {"BEDROCK_MODEL_ID": "one", "AWS_REGION": "eu-west-1"}
    code, said = run("Model", **bedrock, AWS_BEARER_TOKEN_BEDROCK="ABSKonlyATest")
    assert (code, "ok Model" in said) == (0, True)


def test_push_access_and_pages_are_checked_without_pushing(run, remote):
    with FakeGitHub(remote) as github:
        github.pages_on = False
        code, said = run("Push", **github.env)
        assert (code, "ok Push" in said, "FAIL Pages GitHub shows no" in said) == (1, True, True)
        assert git(remote.path, "for-each-ref") == b""

        head = remote.push({"index.html": "<h1>Hub</h1>"})
        before, github.pages_on = git(remote.path, "for-each-ref"), True
        code, said = run("Push", **github.env)
        assert (code, f"public at {github.pages_url}" in said) == (0, True)

        github.build(head, "errored", f"Page build failed for {TOKEN}")
        assert (
            "the latest build failed: Page build failed for [hidden]"
            in run("Push", **github.env)[1]
        )
        github.source_path = "/docs"
        assert "Pages is built from main:/docs" in run("Push", **github.env)[1]

        code, said = run("Push", **github.env | {"GITHUB_TOKEN": "ghp_expired"})
        assert (code, "it refused the credentials" in said) == (1, True)
        github.may_push = False
        code, said = run("Push", **github.env)
        assert (code, "denied to doc" in said, "Contents: read and write" in said) == (
            1,
            True,
            True,
        )
    assert git(remote.path, "for-each-ref") == before


def test_another_remote_is_tried_and_missing_tools_are_named(run, remote, tmp_path):
    assert run("Push", SITE_REMOTE=remote.path)[0] == 0
    assert "FAIL Push cannot push" in run("Push", SITE_REMOTE=tmp_path / "nowhere")[1]
    assert "FAIL Push git is missing" in run("Push", PATH=tmp_path)[1]
    assert "FAIL Browser" in run("Browser", CHROMIUM_PATH=tmp_path / "nowhere")[1]


def test_servers_of_ones_own_answer(run, servers):
    assert run("PostgreSQL", DATABASE_URL=servers.urls["database_url"])[0] == 0
    assert run("Redis", REDIS_URL=servers.urls["redis_url"])[0] == 0


def test_what_cannot_be_reached_fails_without_showing_its_password(run, dead_port):
    address = f"doc:g0lden-fang@127.0.0.1:{dead_port}"
    for subject, environment in {
        "Discord": {"DISCORD_TOKEN": "some.token", "DISCORD_API_URL": f"http://{address}"},
        "Model": {"LLM_BASE_URL": f"http://{address}/v1", "LLM_MODEL": "coder"},
        "Push": {"SITE_REMOTE": f"http://{address}/site.git"},
        "PostgreSQL": {"DATABASE_URL": f"postgresql://{address}/site"},
        "Redis": {"REDIS_URL": f"redis://{address}"},
    }.items():
        code, said = run(subject, **environment)
        assert (code, f"FAIL {subject}" in said, "g0lden" in said) == (1, True, False)


def test_a_port_that_another_program_has_is_named(run, openrouter):
    taken = openrouter.url.removesuffix("/v1").rpartition(":")[2]
    for name in ("GUI_PORT", "SITE_PORT"):
        code, said = run("Ports", **free_ports() | {name: taken})
        assert (code, f"Port {taken} is already in use" in said) == (1, True)
