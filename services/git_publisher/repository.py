"""The publisher's bare clone. It has no working tree, so a commit holds what it is given and
nothing else, and no symlink is ever followed. One thread uses it at a time."""

import contextlib
import hashlib
import io
import re
import shutil
import tempfile
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO
from uuid import UUID

from git import Repo
from gitdb import IStream

from services.git_publisher import transfers
from services.git_publisher.branches import Branches
from services.git_publisher.obstacles import LINKS, obstacles
from services.git_publisher.remote import Remote
from services.git_publisher.revalidation_tag import without_tag
from shared.site.changes import FileChange
from shared.site.mirror import Commit, Draft

# For a local command in all, and for a transfer between two signs of progress.
PATIENCE_SECONDS = 120
FETCHED = "refs/sportello/site"
# A file in the clone.
LAST_BRANCH = "sportello-branch"
AUTHOR = {
    "GIT_AUTHOR_NAME": "Sportello",
    "GIT_AUTHOR_EMAIL": "sportello@localhost",
    "GIT_COMMITTER_NAME": "Sportello",
    "GIT_COMMITTER_EMAIL": "sportello@localhost",
}


class GitFailed(Exception):
    """The message is git's own reason, on one line and without credentials."""


class PushRejected(GitFailed):
    """The remote was reached, and said no."""


class BranchGone(GitFailed):
    def __init__(self, branch: str) -> None:
        super().__init__(f"its branch {branch} has been renamed or deleted")
        self.branch = branch


class InTheWay(GitFailed):
    """A write would replace a symlink, a submodule or the like. The message says which."""


class Repository:
    def __init__(self, home: Path, remote: Remote, branch: str | None = None) -> None:
        """With no `branch`, it follows the remote's default."""
        self.remote = remote
        self.branch = self._named_branch = branch
        self._folders = [_clone_in(home, remote)]
        if remote.embedded:
            self._folders.append(Path(remote.url))
        for folder in self._folders:
            _create_bare(folder)
        self._repo = Repo(self._folders[0])
        self._repo.git.update_environment(**remote.git_environment(), **AUTHOR)
        self._home = home
        # A commit's tree is asked for many times over, and never changes.
        self._tree = lru_cache(maxsize=4)(self._list_tree)
        # The remote's head at the last fetch.
        self._head: str | None = None

    def close(self) -> None:
        self._repo.close()

    def clear_stale_locks(self) -> None:
        """Those that a killed git left. Call it only while holding the publishing lock."""
        for folder in self._folders:
            for lock in (*folder.glob("*.lock"), *folder.glob("refs/**/*.lock")):
                lock.unlink(missing_ok=True)

    @property
    def last_branch(self) -> str | None:
        return last_branch(self._home, self.remote)

    def remember_branch(self, branch: str) -> None:
        """It has held the site, so its absence is no reason to create it."""
        if branch != self.last_branch:
            (self._folders[0] / LAST_BRANCH).write_text(branch, "utf-8")

    def fetch(self) -> str | None:
        """The head of the site's branch, or None if it has no commit yet."""
        branches, fetched = self._branches(), self._fetched()
        self.branch = self._choose_branch(branches, fetched)
        head = branches.tips.get(self.branch)
        if head and head != fetched:
            # Unpacking loose objects reports no progress.
            fetch = ("-c", "fetch.unpackLimit=1", "fetch", "--progress", "--no-tags")
            self._transfer(*fetch, "--", self.remote.url, f"+refs/heads/{self.branch}:{FETCHED}")
            head = self._fetched()
        if head:
            self.remember_branch(self.branch)
        self._head = head
        return head

    def push(self, commit: str) -> None:
        """Only ever a fast-forward, so a person's commits cannot be overwritten."""
        assert self.branch, "a fetch comes first"
        ref, options = f"refs/heads/{self.branch}", ["--porcelain", "--progress", "--no-verify"]
        if self._head and self.contains(commit, self._head):
            # A plain push would create the branch again if it had just been renamed.
            options.append(f"--force-with-lease={ref}:{self._head}")
        self._transfer("push", *options, "--", self.remote.url, f"{commit}:{ref}")
        # The push stands even if this disk is full.
        with contextlib.suppress(GitFailed, OSError):
            self.remember_branch(self.branch)
            self._git("update-ref", FETCHED, commit)

    def check_writable(self, parent: str | None, files: Draft) -> None:
        for _, why in obstacles(self._modes(parent), files):
            raise InTheWay(why)

    def writable(self, parent: str | None, files: Draft) -> dict[str, bytes | None]:
        """Those of `files` that nothing stands in the way of."""
        blocked = dict(obstacles(self._modes(parent), files)) if files else {}
        return {path: content for path, content in files.items() if path not in blocked}

    def commit(self, parent: str | None, files: Draft, message: str) -> str:
        self.check_writable(parent, files)
        nothing, modes = "0" * len(parent or "0" * 40), self._modes(parent)
        entries = "".join(
            f"0 {nothing}\t{path}\0"
            if content is None
            else f"{modes.get(path, '100644')} {self._store(content)}\t{path}\0"
            for path, content in files.items()
        )
        with tempfile.TemporaryDirectory() as scratch:
            index = {"GIT_INDEX_FILE": f"{scratch}/index"}
            self._git("read-tree", parent or "--empty", env=index)
            Path(scratch, "entries").write_text(entries, "utf-8")
            with Path(scratch, "entries").open("rb") as listing:
                self._git("update-index", "-z", "--index-info", env=index, stdin=listing)
            tree = self._git("write-tree", env=index)
        parents = ["-p", parent] if parent else []
        return self._git("commit-tree", "--no-gpg-sign", *parents, "-m", message, tree)

    def resolve(self, revision: str) -> str:
        return self._git("rev-parse", "--verify", revision)

    def commit_of_job(self, head: str, job_id: UUID) -> str | None:
        return self._git("rev-list", "-1", f"--grep=^Job-Id: {job_id}$", head) or None

    def commits_of_jobs(self, head: str, count: int | None = None) -> dict[UUID, str]:
        """Among the last `count`, or all, oldest first."""
        limit = [f"-{count}"] if count else []
        text = self._git("log", *limit, "--format=%H %(trailers:key=Job-Id,valueonly)", head)
        found = re.findall(r"^(\w+) ([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$", text, re.M)
        return {UUID(job_id): commit for commit, job_id in reversed(found)}

    def last_written_by_us(self, head: str, path: str) -> bool:
        author = self._git("log", "-1", "--format=%ae", head, "--", f":(literal){path}")
        return author == AUTHOR["GIT_AUTHOR_EMAIL"]

    def replaced_within(self, head: str, period: timedelta) -> set[str]:
        """The paths that commits of the last `period` have changed or deleted."""
        since = f"--since={period.total_seconds():.0f} seconds ago"
        options = ("-z", "-m", "--format=", "--name-only", "--no-renames", "--diff-filter=MD")
        return set(self._git("log", since, *options, head).split("\0")) - {""}

    def contains(self, descendant: str, commit: str) -> bool:
        """False too for a commit that has not been fetched yet."""
        if not re.fullmatch(r"[0-9a-f]{7,64}", descendant):
            return False
        try:
            self._git("merge-base", "--is-ancestor", commit, descendant)
        except GitFailed:
            return False
        return True

    def files(self, commit: str | None) -> dict[str, str]:
        """Each path with its blob's hash. Names that are not UTF-8 are left out, and so alone."""
        rows = self._tree(commit)
        return {path: blob for _, kind, blob, path in rows if kind == "blob" and _is_utf8(path)}

    def symlinks(self, commit: str) -> list[str]:
        """Submodules too, which git calls gitlinks."""
        return [p for p, mode in self._modes(commit).items() if mode in LINKS and _is_utf8(p)]

    def changes(self, commit: str) -> list[FileChange]:
        before, after = self.files(f"{commit}^"), self.files(commit)
        counts = self._git(
            "diff-tree", "-r", "-z", "--numstat", "--no-renames", f"{commit}^", commit
        )
        return [
            FileChange(
                path=path,
                added=int(added or 0),
                removed=int(removed or 0),
                existed=path in before,
                exists=path in after,
                binary=not added,
            )
            for added, removed, path in re.findall(r"(\d*)-?\t(\d*)-?\t([^\0]+)", counts)
        ]

    def log(self, head: str, count: int) -> list[Commit]:
        layout = "--format=%x01%h%x00%ad%x00%an%x00%s"
        text = self._git(
            "log", f"-{count}", "-z", "--name-only", "--no-renames", "--date=iso", layout, head
        )
        rows = [record.split("\0") for record in text.split("\1")[1:]]
        return [
            Commit(
                hash=row[0],
                date=row[1],
                author=row[2],
                subject=row[3][:200],
                files=[name.strip("\n") for name in row[4:] if name.strip("\n")][:50],
            )
            for row in rows
            if len(row) >= 4
        ]

    def merge(self, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
        """Both changes to `base`, or None if they touch the same lines."""
        with tempfile.TemporaryDirectory() as scratch:
            files = [Path(scratch, name) for name in ("ours", "base", "theirs")]
            for file, content in zip(files, (ours, base, theirs), strict=True):
                file.write_bytes(content)
            try:
                self._git("merge-file", "--quiet", *map(str, files))
            except GitFailed:
                return None
            return files[0].read_bytes()

    def is_same(self, one: str | None, other: str | None) -> bool:
        """Whether two blobs read alike. None stands for no file."""
        return one == other or bool(one and other and self.read(one) == self.read(other))

    def size(self, blob: str) -> int:
        return int(self._repo.odb.info(bytes.fromhex(blob)).size)

    def read(self, blob: str) -> bytes:
        """As it was written and tested, so that no edit, merge or undo meets a revalidation tag."""
        return without_tag(self.read_as_stored(blob))

    def read_as_stored(self, blob: str) -> bytes:
        return bytes(self._repo.odb.stream(bytes.fromhex(blob)).read())

    def _store(self, content: bytes) -> str:
        stored = self._repo.odb.store(IStream(b"blob", len(content), io.BytesIO(content)))
        return str(stored.binsha.hex())

    def _list_tree(self, commit: str | None) -> list[tuple[str, str, str, str]]:
        listing = self._git("ls-tree", "-rz", commit, errors="surrogateescape") if commit else ""
        return re.findall(r"(\d+) (\w+) (\w+)\t([^\0]+)", listing)

    def _modes(self, commit: str | None) -> dict[str, str]:
        return {path: mode for mode, _, _, path in self._tree(commit)}

    def _fetched(self) -> str | None:
        return self._git("for-each-ref", "--format=%(objectname)", FETCHED) or None

    def _branches(self) -> Branches:
        asked = ("ls-remote", "--symref", "--", self.remote.url, "HEAD", "refs/heads/*")
        return Branches.listed(self._transfer(*asked))

    def _choose_branch(self, branches: Branches, last_tip: str | None) -> str:
        last = self.last_branch
        branch = self._named_branch or branches.choose(last, last_tip) or last
        if branches.tips and last and branch == last and last not in branches.tips:
            raise BranchGone(last)
        if branch:
            return branch
        # An empty repository tells only `clone` which branch it is waiting for.
        with tempfile.TemporaryDirectory() as scratch:
            clone = ("clone", "--bare", "--no-local", "--progress", "--", self.remote.url, scratch)
            self._transfer("-c", "init.defaultBranch=main", *clone)
            return self._git(f"--git-dir={scratch}", "symbolic-ref", "--short", "HEAD")

    def _transfer(self, *arguments: str) -> str:
        started = self._repo.git.execute(["git", *arguments], as_process=True)
        assert started.proc
        try:
            status, output, errors = transfers.finish(started.proc, PATIENCE_SECONDS)
        except transfers.Stalled:
            raise GitFailed(f"it made no progress for {PATIENCE_SECONDS} seconds") from None
        return self._checked(status, output.decode(errors="replace"), errors)

    def _git(
        self,
        *arguments: str,
        env: dict[str, str] | None = None,
        stdin: BinaryIO | None = None,
        errors: str = "replace",
    ) -> str:
        status, output, complaints = self._repo.git.execute(
            ["git", *arguments],
            env=env,
            istream=stdin,
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=False,
            kill_after_timeout=PATIENCE_SECONDS,
        )
        return self._checked(status, output.decode(errors=errors), complaints)

    def _checked(self, status: int, output: str, errors: str) -> str:
        if status == 0:
            return output
        refusal = re.search(r"^!\t\S+\t(.*)", output, re.MULTILINE)
        said = [line for line in errors.splitlines() if re.match(r"remote: *\S", line)]
        others = [line for line in errors.splitlines() if not line.startswith(("remote:", "hint:"))]
        reasons = [*said[:3], refusal[1]] if refusal else [*said[:1], *others[:1]]
        words = [re.sub(r"^((remote|fatal|error): *)+", "", line).strip(" .") for line in reasons]
        reason = self.remote.redact("; ".join(words) or f"git exited with {status}")[:400]
        if re.search(r"could not read Username|Authentication failed", errors):
            reason = "it refused the credentials"
        denied = re.search(r"error: 403|denied to", errors)
        raise (PushRejected if refusal or denied else GitFailed)(reason)


def last_branch(home: Path, remote: Remote) -> str | None:
    """Where this machine last found the site."""
    note = _clone_in(home, remote) / LAST_BRANCH
    return note.read_text("utf-8") if note.exists() else None


def _clone_in(home: Path, remote: Remote) -> Path:
    return home / "clones" / hashlib.sha256(remote.url.encode()).hexdigest()[:16]


def _is_utf8(path: str) -> bool:
    return path.isascii() or not re.search("[\udc80-\udcff]", path)


def _create_bare(folder: Path) -> None:
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Made aside and renamed, so that a kill cannot leave half a repository.
        unfinished = Path(tempfile.mkdtemp(dir=folder.parent, prefix=".new-"))
        with Repo.init(unfinished, bare=True, initial_branch="main") as repo:
            repo.git.config("gc.autoDetach", "false")
        try:
            unfinished.rename(folder)
        except OSError:
            # Another publisher, sharing this folder, got there first.
            shutil.rmtree(unfinished)
            if not folder.exists():
                raise
