"""bubblewrap, for the tests that run npm scripts. Sportello itself never installs it."""

import os
import shutil
import sys

from sportello.installing import conda_programs


def put_bubblewrap_on_path():
    if sys.platform == "linux" and not shutil.which("bwrap"):
        programs = conda_programs(
            "bubblewrap", ["bubblewrap"], what="bubblewrap", otherwise="install it yourself"
        )
        os.environ["PATH"] = f"{os.environ['PATH']}{os.pathsep}{programs}"
