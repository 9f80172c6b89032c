#!/bin/sh
# Run uv with the given arguments, first installing it into .tools/ if it is missing.
set -eu
root="$(cd "$(dirname "$0")/.." && pwd)"
tools="$root/.tools"
PATH="$tools/bin:$PATH"

install_with_pip() {
  python3 -m pip install --quiet --disable-pip-version-check --upgrade --target "$tools" uv \
    2>"$tools/pip.log"
}

install_with_script() {
  url=https://astral.sh/uv/install.sh
  { curl -fsSL "$url" || wget -qO- "$url"; } 2>/dev/null | UV_UNMANAGED_INSTALL="$tools/bin" sh
}

if ! command -v uv >/dev/null; then
  echo "Installing uv in .tools/…" >&2
  mkdir -p "$tools"
  install_with_pip || install_with_script
  command -v uv >/dev/null || {
    echo "sportello: Cannot install uv. Check the network, or install uv yourself and run this again." >&2
    exit 1
  }
fi

# A distribution's Python is an optimised build. One that pyenv compiled usually is not, and
# starts Sportello a quarter more slowly.
suits='import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))'
if [ ! -e "$root/.venv" ] && /usr/bin/python3 -c "$suits" 2>/dev/null; then
  export UV_PYTHON="${UV_PYTHON:-/usr/bin/python3}"
fi
exec uv "$@"
