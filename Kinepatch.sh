#!/bin/sh
# Opens the editor, after setting up what is missing, Python included. Takes a patch or a recording to open.
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)

fail() {
    printf '\n%s\n' "$1" >&2
    if [ -t 0 ]; then
        printf 'Press Enter to close. ' >&2
        read -r _
    fi
    exit 1
}

# A Linux file manager starts scripts without a terminal, where nothing could be read.
if [ ! -t 0 ] && [ ! -t 1 ] && [ -z "$KINEPATCH_IN_TERMINAL" ] && [ -n "$DISPLAY$WAYLAND_DISPLAY" ]; then
    export KINEPATCH_IN_TERMINAL=1
    for terminal in 'x-terminal-emulator -e' 'ptyxis --' 'gnome-terminal --' 'konsole -e' 'xfce4-terminal -x' 'xterm -e'; do
        command -v "${terminal% *}" >/dev/null && exec "${terminal% *}" "${terminal#* }" sh "$here/Kinepatch.sh" "$@"
    done
fi

[ -f "$here/start.py" ] || fail "Keep this launcher in the Kinepatch folder, beside start.py."

uv=$(command -v uv) || uv="$here/.uv/uv"
if [ ! -x "$uv" ]; then
    echo "Downloading uv, which installs Python and the libraries, into $here/.uv"
    mkdir -p "$here/.uv" || fail "Move the Kinepatch folder to a place where you may write, such as Documents."
    echo '*' >"$here/.uv/.gitignore"
    installer="$here/.uv/install.sh" address=https://astral.sh/uv/install.sh
    if command -v curl >/dev/null; then
        curl --proto '=https' -LsSf -o "$installer" "$address"
    else
        wget -nv -O "$installer" "$address"
    fi || fail "uv could not be downloaded. That needs a network connection, and curl or wget."
    # An unmanaged installation leaves PATH and the shell's profile alone.
    UV_UNMANAGED_INSTALL="$here/.uv" sh "$installer" || fail "uv could not be installed, for the reason above."
fi

echo "Starting Kinepatch. Leave this window open while you work."
# Intel Macs have no release of numba for Python 3.14.
"$uv" run --no-project --python '>=3.11,<3.14' "$here/start.py" edit "$@" ||
    fail "Kinepatch stopped, for the reason above."
