spec_version: 1
name: deskgym
type: space
app: deskgym serve
port: 8000
validation:
  reward:
    range: [0, 1]
    floor_margin: 0.5
  resources:
    cpu: 1
    memory_mb: 2048
    disk_mb: 1024
    episode_timeout_s: 600
  capabilities:
    verifier:
      kind: reward_channel
  types:
    tags: [code]
