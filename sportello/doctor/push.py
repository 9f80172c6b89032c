"""A push that signs in as the publisher does, and sends nothing."""

from uuid import uuid4

from services.git_publisher.repository import Repository


class Rehearsal(Repository):
    def rehearse_push(self, last: str | None) -> tuple[str, bool]:
        """Return the site's branch and whether the remote has only others, or raise GitFailed.

        `last` is where the publisher last found the site. The clone is closed afterwards.
        """
        try:
            if last:
                self.remember_branch(last)
            branches = self._branches()
            branch = self._choose_branch(branches, None)
            # To a branch that does not exist, so that the site's history need not be fetched.
            target = f"{self.commit(None, {}, 'Rehearsal')}:refs/heads/rehearsal-{uuid4().hex}"
            self._transfer(
                "push", "--dry-run", "--porcelain", "--no-verify", "--", self.remote.url, target
            )
            return branch, bool(branches.tips) and branch not in branches.tips
        finally:
            self.close()
