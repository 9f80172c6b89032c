"""A push that signs in as the publisher does, and sends nothing."""

from uuid import uuid4

from services.git_publisher.repository import Repository


class Rehearsal(Repository):
    def rehearse_push(self) -> str:
        """Return the site's branch, or raise GitFailed. The clone is closed afterwards."""
        try:
            branch = self.branch or self._default_branch()
            # To a branch that does not exist, so that the site's history need not be fetched.
            target = f"{self.commit(None, {}, 'Rehearsal')}:refs/heads/rehearsal-{uuid4().hex}"
            self._git(
                "push", "--dry-run", "--porcelain", "--no-verify", "--", self.remote.url, target
            )
            return branch
        finally:
            self.close()
