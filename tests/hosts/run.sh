#!/bin/sh
# Install the real hosts into .hosts/ (or $GITMEM_HOSTS_DIR), and run the tests marked `hosts`.
# Arguments go to pytest. GITMEM_RECORD=1 also writes the hook inputs to fixtures/hooks/.
set -eu
cd "$(dirname "$0")/../.."
hosts=${GITMEM_HOSTS_DIR:-$PWD/.hosts}
mkdir -p "$hosts"
hosts=$(cd "$hosts" && pwd)
PATH=$hosts/node/bin:$hosts/oc/node_modules/.bin:$hosts/cc/node_modules/.bin:$PATH
PATH=$hosts/codex/node_modules/.bin:$hosts/hermes/bin:$PATH

is_node_24='const [a, b] = process.versions.node.split(".").map(Number); process.exit(+!(a == 24 && b >= 16))'
if ! node -e "$is_node_24" 2>/dev/null; then
    command -v micromamba >/dev/null || {
        echo "OpenClaw needs Node 24.16 or a later 24. Put that, or micromamba, on PATH." >&2
        exit 2
    }
    micromamba create --quiet --yes --prefix "$hosts/node" --channel conda-forge "nodejs=24"
    hash -r
fi
if [ ! -e "$hosts/oc/.ready" ]; then
    npm install --prefix "$hosts/oc" --ignore-scripts --no-audit --no-fund openclaw@2026.9.6
    mkdir -p "$hosts/home"
    (cd "$hosts/oc/node_modules/openclaw" &&
        env -i PATH="$PATH" HOME="$hosts/home" DO_NOT_TRACK=1 OPENCLAW_OFFLINE=1 \
            OPENCLAW_NO_AUTO_UPDATE=1 node scripts/postinstall-bundled-plugins.mjs)
    touch "$hosts/oc/.ready"
fi
if [ ! -x "$hosts/cc/node_modules/.bin/claude" ]; then
    npm install --prefix "$hosts/cc" --no-audit --no-fund @anthropic-ai/claude-code@2.1.358
fi
if [ ! -x "$hosts/codex/node_modules/.bin/codex" ]; then
    npm install --prefix "$hosts/codex" --no-audit --no-fund @openai/codex@0.177.3
fi
if [ ! -x "$hosts/hermes/bin/mcp" ]; then
    .venv/bin/python -m venv "$hosts/hermes"
    "$hosts/hermes/bin/pip" install --quiet --disable-pip-version-check "hermes-agent[mcp]==0.19.0"
fi

set -- .venv/bin/pytest -m hosts tests/hosts "$@"
# Where the system allows it, the hosts get a network that has nothing but loopback.
if unshare --map-root-user --net ip link set lo up 2>/dev/null; then
    exec unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
fi
exec "$@"
