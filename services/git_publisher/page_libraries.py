"""The files of `page-lib/` that go into a draft's commit."""

from collections.abc import Container, Mapping

from services.git_publisher.repository import GitFailed
from shared.jobs.model import Work
from shared.messages import say
from shared.site.mirror import Draft, blob_hash
from shared.site.page_lib.files import (
    is_in_page_lib,
    library_file,
    paths_named_in,
    with_dependencies,
)
from shared.site.page_lib.packages import is_installed


def libraries_to_add(draft: Draft, work: Work, files: Container[str]) -> dict[str, bytes]:
    """What the draft names or its test loaded, and the site lacks. Nothing is ever replaced."""
    loaded = set(filter(is_in_page_lib, work.test.relies_on))
    if not is_installed() and any(path not in files for path in loaded):
        raise GitFailed(say("page_lib.publisher_lacks_them"))
    needed = with_dependencies(loaded | paths_named_in(draft))
    return {path: content for path, content in needed.items() if path not in files}


def is_as_tested(path: str, blob_then: str | None, files: Mapping[str, str]) -> bool:
    """Whether another page has since brought the very library file that this draft was lent."""
    lent = None if blob_then else library_file(path)
    return lent is not None and files.get(path) == blob_hash(lent)
