import pytest

from services.git_publisher.remote import Remote, choose_remote
from services.git_publisher.repository import GitFailed, Repository
from shared.errors import SetupError
from shared.settings import Settings
from tests.fakes.github import FakeGitHub


def remote_for(**settings):
    return choose_remote(Settings(**settings))


@pytest.mark.parametrize(
    "address",
    [
        "https://github.com/doc/my.site",
        "https://old:login@github.com/doc/my.site.git/",
        "http://www.GitHub.com/doc/my.site/",
        "https://github.com/doc/my.site/tree/main",
        "https://github.com/doc/my.site/settings/pages",
        "https://github.com/doc/my.site?tab=readme-ov-file#readme",
        "<https://github.com/doc/my.site>",
        "github.com/doc/my.site",
        "git@github.com:doc/my.site.git",
        "ssh://git@github.com/doc/my.site.git",
        "doc/my.site",
    ],
)
def test_a_repository_can_be_named_as_people_paste_it(address):
    remote = remote_for(github_token="t0ken", github_repo_url=address)
    assert remote.url.removesuffix(".git") == "https://github.com/doc/my.site"
    assert (remote.github, remote.credentials) == (("doc", "my.site"), "x-access-token:t0ken")


def test_a_repository_can_be_named_by_its_owner_and_name():
    remote = remote_for(github_token="t0ken", github_repo_owner="doc", github_repo_name="site")
    assert remote == Remote(
        "https://github.com/doc/site.git", "x-access-token:t0ken", ("doc", "site")
    )


@pytest.mark.parametrize(
    "address",
    [
        "site",
        "github.com/doc",
        "https://github.com/doc/",
        "https://doc.github.io/site/",
        "https://doc.github.io/site/src/snake.html",
        "https://doc:hun/ter2@github.com/doc/site",
    ],
)
def test_what_is_no_repository_is_refused_by_name(address):
    with pytest.raises(SetupError, match="GITHUB_REPO_URL must look like") as refusal:
        remote_for(github_token="t0ken", github_repo_url=address)
    assert "ter2" not in str(refusal.value)


def test_a_repository_with_no_token_is_refused():
    with pytest.raises(SetupError, match="GITHUB_TOKEN is not"):
        remote_for(github_repo_url="https://github.com/doc/site")


@pytest.mark.parametrize(
    ("address", "url", "credentials"),
    [
        ("HTTPS://doc:p@ss%2F@git.example/site/", "https://git.example/site", "doc:p@ss/"),
        ("t0ken@github.com/doc/site", "https://github.com/doc/site", "t0ken:"),
        ("git@git.example:doc/site.git", "git@git.example:doc/site.git", None),
        ("ssh://git@git.example:2222/site", "ssh://git@git.example:2222/site", None),
        ("/srv/me@home/site.git", "/srv/me@home/site.git", None),
    ],
)
def test_credentials_are_kept_apart_from_the_address(address, url, credentials):
    assert remote_for(site_remote=address) == Remote(url, credentials)


@pytest.mark.parametrize(
    "address",
    [
        "https://doc:12/hunter2@git.example/site",
        "https://doc:hunter2#@git.example/site",
        "https://doc:hunter2/site",
        "https://git.example/site?token=hunter2",
        "ssh://doc:hunter2@git.example/site",
        "doc:hunter2@git.example/site",
        "hunter2@git.example/site",
    ],
)
def test_an_address_whose_password_cannot_be_taken_out_is_refused(address):
    with pytest.raises(SetupError, match="SITE_REMOTE") as refusal:
        remote_for(site_remote=address)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("login", ["doc:hunter2", "hunter2", "hunter2:x-oauth-basic"])
def test_a_secret_that_the_server_repeats_is_hidden(login):
    remote = remote_for(site_remote=f"https://{login}@git.example/site")
    assert remote.redact("doc may not use hunter2") == "doc may not use …"


def test_a_token_that_happens_to_be_in_the_shell_changes_nothing():
    assert remote_for(github_token="for-another-tool").embedded


def test_the_token_is_not_shown_to_another_host():
    github = {"github_token": "t0ken", "github_repo_owner": "doc", "github_repo_name": "site"}
    assert remote_for(site_remote="https://mirror.example/site", **github).credentials is None
    assert remote_for(site_remote="https://a:b@mirror.example/site", **github).credentials == "a:b"


def test_a_wrong_password_is_reported_without_being_repeated(remote, tmp_path):
    with FakeGitHub(remote) as github:
        address = github.env["GITHUB_REPO_URL"].replace("://", "://doc:hunter2@")
        with pytest.raises(GitFailed, match="refused the credentials") as error:
            Repository(tmp_path / "home", remote_for(site_remote=address)).fetch()
    assert "hunter2" not in str(error.value)
