"""Which branch of the remote holds the site. One that has gone is never created again."""

import re
from dataclasses import dataclass

from shared.problems import HealthProblem, ProblemLevel

BRANCH_GONE = HealthProblem(
    code="branch_gone",
    level=ProblemLevel.ERROR,
    message="The site's branch has been renamed or deleted, so nothing can be published.",
    next_step="Set SITE_BRANCH to its new name and restart, or create the branch again.",
)


@dataclass(frozen=True)
class Branches:
    # The commit at the tip of each.
    tips: dict[str, str]
    # None if the remote's HEAD names no branch that exists.
    default: str | None

    @classmethod
    def listed(cls, ls_remote: str) -> "Branches":
        head = re.search(r"^ref: refs/heads/(\S+)\tHEAD", ls_remote, re.MULTILINE)
        rows = re.findall(r"^(\w+)\trefs/heads/(\S+)", ls_remote, re.MULTILINE)
        return cls({name: commit for commit, name in rows}, head[1] if head else None)

    def choose(self, last: str | None, last_tip: str | None) -> str | None:
        """For a host who named none. `last` is where the site has been so far."""
        renamed = (name for name, tip in self.tips.items() if tip == last_tip)
        # An unrelated branch is no home for a site that has had one.
        others = () if last else self.tips
        likely = (self.default, last, *renamed, "main", "master", *others)
        return next((name for name in likely if name in self.tips), None)
