"""Pages to check, in memory or in a folder."""

from services.debug_worker.files import Folder
from services.git_publisher.starter_files import missing_files
from shared.site.findings import blocking

PAGE = "src/page.html"


class Site(dict):
    """The starter's files, with these texts on top."""

    read = dict.get

    def __init__(self, texts):
        files = {p: t.encode() if isinstance(t, str) else t for p, t in texts.items()}
        super().__init__(missing_files({}, bytes) | files)

    def paths(self):
        return sorted(self)

    def written_to(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        Folder(folder).write({path: body for path, body in self.items() if path[0] != "."})
        return folder


def check(checker, html, pattern=None, files=None, **options):
    return checker.check(Site({PAGE: html, **(files or {})}), PAGE, pattern, **options)


def faults(checker, html, pattern=None, **options):
    return {f.code for f in blocking(check(checker, html, pattern, **options).findings)}


def button(label, action):
    return f'<button onclick="{action}">{label}</button>'


def block(old, new):
    return f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE"
