"""`openenv push` requires this file. OpenEnv's own `GenericEnvClient` plays every task."""
