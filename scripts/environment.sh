# Sourced by `run` and `test`: makes .venv, and installs the project with the given extras once.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
bin=$root/.venv/bin

install() {
    local stamp=$root/.venv/installed-$1
    cmp -s "$root/pyproject.toml" "$stamp" && return
    echo "Installing kpreduce[$1] into $root/.venv" >&2
    [ -x "$bin/pip" ] || "${PYTHON:-python3}" -m venv "$root/.venv"
    "$bin/pip" install --quiet --disable-pip-version-check --editable "$root[$1]" >&2
    "$bin/python" -m compileall -q "$root/kpreduce" >&2
    cp "$root/pyproject.toml" "$stamp"
}
