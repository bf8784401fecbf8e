"""The instructions for an agent's first run."""

# OpenClaw loads it for as long as it is there, and deletes it once the agent is set up.
FIRST_RUN_FILE = "BOOTSTRAP.md"
