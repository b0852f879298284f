#!/bin/bash
set -euo pipefail
chmod +x /tests/deskgym
mkdir -p /logs/verifier
rm -f /logs/verifier/reward.json /logs/verifier/reward.txt
# The container is disposable, and its kernel may lack Landlock.
# Some harnesses show this output to the agent, so it has no expected value.
/tests/deskgym grade TASK /app --no-review --isolation best-effort --reward-file /logs/verifier/reward.txt
