from sqlalchemy import text

from services.git_publisher.mirroring import LARGEST_FILE


def test_the_mirror_forgets_old_commits_and_their_files(workshop, remote):
    first = remote.push({"notes.txt": "one"})
    workshop.publisher.sync()
    for words in ("two", "three"):
        with workshop.jobs.engine.begin() as connection:
            connection.execute(text("UPDATE site_trees SET seen_at = now() - interval '1 day'"))
        remote.push({"notes.txt": words})
        workshop.publisher.sync()
    with workshop.jobs.engine.connect() as connection:
        kept = set(connection.scalars(text("SELECT content FROM site_blobs")))
        trees = set(connection.scalars(text("SELECT commit FROM site_trees")))
    assert {b"two", b"three"} <= kept and b"one" not in kept
    assert trees == set(remote.commits()[:2]) and first not in trees


def test_a_file_past_the_limit_stays_in_git_and_out_of_the_mirror(workshop, remote):
    remote.push({"largest.bin": bytes(LARGEST_FILE), "film.bin": bytes(LARGEST_FILE + 1)})
    workshop.publisher.sync()
    site = workshop.mirror.at(remote.head())
    assert len(site.read("largest.bin")) == LARGEST_FILE and site.read("film.bin") is None
    assert "film.bin" in remote.files()
