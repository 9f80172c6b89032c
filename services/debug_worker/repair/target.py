"""What is being repaired, and how it is tried out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from services.debug_worker.files import Files, Overlay, own_texts
from shared.site.findings import Finding
from shared.site.mirror import Draft


@dataclass(frozen=True)
class Trial:
    findings: list[Finding]
    # The labels of the controls that could be used, if it came to playing.
    used: Sequence[str] = ()
    # A library could not be fetched, so faults may have gone unseen.
    untested: bool = False
    # A fault that the draft brings to another page.
    harm: Finding | None = None


class RepairTarget(ABC):
    # The prompt for the model, and the page that a visitor opens.
    mode: str
    page: str
    # With every repair that has been kept.
    files: Files

    @abstractmethod
    def try_out(self, draft: Draft) -> Trial:
        """What would be found with `draft`. The files stay as they are."""

    @abstractmethod
    def keep(self, draft: Draft) -> None: ...

    @abstractmethod
    def may_change(self, path: str) -> bool: ...

    @abstractmethod
    def sources(self, findings: Sequence[Finding]) -> dict[str, str]:
        """The texts in which the faults may lie, the likeliest first."""


class PageTarget(RepairTarget):
    mode = "repair"

    def __init__(
        self,
        files: Files,
        page: str,
        play: Callable[[Files], Trial],
        may_change: Callable[[str], bool],
        may_load: Collection[str] = (),
    ) -> None:
        self.page = page
        self.kept: dict[str, bytes | None] = {}
        self.files = Overlay(files, self.kept)
        self._play = play
        self._may_change = may_change
        self._may_load = may_load

    def try_out(self, draft: Draft) -> Trial:
        return self._play(Overlay(self.files, draft))

    def keep(self, draft: Draft) -> None:
        self.kept |= draft

    def may_change(self, path: str) -> bool:
        return self._may_change(path)

    def sources(self, findings: Sequence[Finding]) -> dict[str, str]:
        texts = own_texts(self.files, self.page, self._may_load)
        texts = {path: text for path, text in texts.items() if self.may_change(path)}
        blamed = [finding.file for finding in findings[:1] if finding.line]
        return dict(sorted(texts.items(), key=lambda item: item[0] not in blamed))
