"""`openenv push` requires this file, and never reads it. The client is in python/deskgym_env."""
