#!/bin/sh
# Opens the editor on macOS. Asking Apple's python3 for its version would offer to install Xcode, so uv uses its own.
export UV_PYTHON_PREFERENCE=only-managed KINEPATCH_IN_TERMINAL=1
exec sh "$(dirname -- "$0")/Kinepatch.sh" "$@"
