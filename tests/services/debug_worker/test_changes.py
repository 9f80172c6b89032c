import pytest

from services.debug_worker.changes import changes_in
from shared.site.mirror import Snapshot
from tests.support.records import mirrored


@pytest.mark.parametrize("lines", [10, 2_000, 50_000])
def test_every_other_line_changed_is_counted_in_a_file_of_any_length(jobs, lines):
    old = "".join(f"{n}\n" for n in range(lines))
    new = "".join(f"{n}\n" if n % 2 else "changed\n" for n in range(lines)) + "one more\n"
    tree = mirrored(jobs, {"src/a.html": old})
    [change] = changes_in(Snapshot(jobs.engine, tree, {"src/a.html": new.encode()}))
    assert (change.added, change.removed) == (lines // 2 + 1, lines // 2)
