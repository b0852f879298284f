spec_version: 1
name: deskgym
type: space
app: deskgym serve
port: 8000
validation:
  reward:
    range: [0, 1]
    floor_margin: 0.5
  # For one episode at the sandbox's limits (docs/sandbox.md).
  resources:
    cpu: 1
    # A shell command may use 1,536 MiB.
    memory_mb: 2048
    # A workspace may hold 256 MiB, and the log shares the disk.
    disk_mb: 1024
    # 60 calls, each with a deadline of 55 s.
    episode_timeout_s: 3300
  network:
    mode: no-network
  # No `declared_tools`: an episode draws its own names for them.
  capabilities:
    verifier:
      kind: reward_channel
    task_api: true
  types:
    tags: [code, tool-use]
  execution:
    probe_path: validation/runtime.json
