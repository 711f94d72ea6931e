# shellcheck shell=sh
# Helm 4 discards a post-renderer's stderr, even when it fails, so messages go to the terminal.
if (true >/dev/tty) 2>/dev/null; then
  exec 2>/dev/tty
fi
exec mpikit post-render "$@"
