"""Many tests publish the same page on their way to something else. It is played once."""

import copy
from collections import defaultdict

from services.debug_worker.files import own_texts


class Remembering:
    def __init__(self, checker):
        self._checker = checker
        self._played = defaultdict(list)

    def __getattr__(self, name):
        return getattr(self._checker, name)

    def check(self, files, path, pattern=None, stop=None, **options):
        earlier = self._played[repr((path, pattern, options, own_texts(files, path)))]
        for contents, report in earlier:
            if all(files.read(name) == content for name, content in contents.items()):
                return copy.deepcopy(report)
        report = self._checker.check(files, path, pattern, stop, **options)
        earlier.append(({name: files.read(name) for name in report.touched}, copy.deepcopy(report)))
        return report
