import pytest

from services.debug_worker.changes import changes_in
from shared.messages import say
from shared.site.changes import FileChange, describe
from shared.site.mirror import Snapshot
from shared.site.plan import EntryChange
from shared.site.summary import summarise
from tests.support.records import mirrored


def edited(path):
    return FileChange(path=path, added=3, removed=731, existed=True, exists=True)


@pytest.mark.parametrize(
    ("published", "tense"), [(True, "summary_published"), (False, "summary_drafted")]
)
def test_pages_go_by_their_titles_and_other_files_by_their_kind(published, tense):
    paths = ("src/a.html", "src/a/x.jpg", "src/a/y.png", "thumbs/a.jpg", "projectmetadata.json")
    entries = [EntryChange(path="src/b.html", fields={"hidden": True})]
    picture = say(f"{tense}.edited", what=say("file_kind.picture"))
    assert summarise(map(edited, paths), entries, {"src/a.html": "Tides"}, published=published) == [
        "• " + say(f"{tense}.edited", what="“Tides”"),
        "• " + say("summary.several", line=picture, count=2),
        "• " + say(f"{tense}.unlisted", what="“b”"),
    ]


def test_an_erased_entry_is_not_said_to_have_left_the_hub():
    for removed in (True, False):
        entries = [EntryChange(path="src/a.html", removed=removed)]
        assert bool(describe([], entries)) is removed
        assert bool(summarise([], entries, {}, published=True)) is removed


def test_a_binary_file_has_no_lines(jobs):
    tree = mirrored(jobs, {"src/cat.jpg": "\0\n" * 731})
    [change] = changes_in(Snapshot(jobs.engine, tree, {"src/cat.jpg": b"\xff\xd8\0\n"}))
    assert (change.added, change.removed) == (0, 0)
    assert describe([change], []) == ["• " + say("changed_binary.edited", path="src/cat.jpg")]
