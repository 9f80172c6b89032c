from services.git_publisher.publisher import Publisher
from services.git_publisher.remote import Remote
from services.git_publisher.repository import Repository
from tests.support.git import SiteRemote
from tests.support.pages import script_a_build


def test_an_empty_repository_gets_a_site_on_the_branch_it_expects(jobs, tmp_path):
    remote = SiteRemote(tmp_path, branch="trunk")
    repository = Repository(tmp_path / "home", Remote(str(remote.path)))
    publisher = Publisher(jobs.engine, repository, "https://arcade.example", hosted=True)
    publisher.sync()
    publisher.sync()
    publisher.close()
    assert len(remote.commits()) == 1
    assert {"index.html", "page-theme.css", "stars.js", ".nojekyll"} <= remote.files()


def test_pages_with_no_metadata_file_are_listed_by_their_titles(workshop, remote):
    remote.push({"src/old one.html": "<title>Old &amp; Gold</title>", "_config.yml": ""})
    workshop.publisher.sync()
    assert remote.projects()["old one"]["title"] == "Old & Gold"
    assert ".nojekyll" not in remote.files()


def test_a_jekyll_site_keeps_its_front_page_and_takes_new_pages(workshop, model, remote):
    remote.push({"index.markdown": "# Mine", "_config.yml": ""})
    script_a_build(model)
    assert workshop.build().state == "done"
    assert not {"index.html", ".nojekyll"} & remote.files()
