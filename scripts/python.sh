# Shared by the scripts here: finding a Python, and making environments with it.

find_python() {
    for candidate in python3 python python3.14 python3.13 python3.12 python3.11; do
        if "$candidate" -c 'import sys; sys.version_info >= (3, 11) or sys.exit(1); print(sys.executable)' 2>/dev/null; then
            return
        fi
    done
    echo "byheart needs Python 3.11 or later. Install it and run this again." >&2
    return 1
}

venv_bin() {
    if [ -d "$1/Scripts" ]; then echo "$1/Scripts"; else echo "$1/bin"; fi
}

# make_venv PYTHON FOLDER: an environment with pip in it, unless a working one is there.
make_venv() {
    "$(venv_bin "$2")/python" -m pip --version >/dev/null 2>&1 && return
    "$1" -m venv --clear "$2" >/dev/null 2>&1 && return
    # Debian and Ubuntu leave ensurepip out of their Python, but may have a pip that can fill in.
    "$1" -m venv --clear --without-pip "$2" &&
        "$1" -m pip --python "$(venv_bin "$2")/python" install --quiet pip 2>/dev/null && return
    echo "This Python can't make an environment. Install its venv package (python3-venv), or uv or pipx." >&2
    return 1
}
