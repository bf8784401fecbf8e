#!/bin/sh
# Print the context that an agent needs to go on. Run it from a start-up script:
#
#     context=$(sh startup.sh ~/my-agent agent:main:main)
#
# Both arguments are optional: the workspace, and the session. It never fails its caller.

if [ -n "${1:-}" ]; then export GITMEM_DIR="$1"; fi
if [ -n "${2:-}" ]; then export GITMEM_SESSION="$2"; fi
gitmem=${GITMEM_COMMAND:-gitmem}

# Record what changed while the agent was away. A loss stays an alarm in the block below.
"$gitmem" snapshot >/dev/null
"$gitmem" startup || echo "gitmem: starting without saved context." >&2
exit 0
