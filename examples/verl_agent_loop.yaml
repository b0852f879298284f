# For verl's actor_rollout_ref.rollout.agent.agent_loop_config_path. The token comes from DESKGYM_TOKEN.
- name: deskgym
  _target_: deskgym_env.verl_loop.DeskgymAgentLoop
  base_url: ${oc.env:DESKGYM_URL,http://127.0.0.1:8000}
  # For a private Space:
  # options:
  #   headers:
  #     Authorization: Bearer ${oc.env:HF_TOKEN}
