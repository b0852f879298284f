"""The client of Deskgym, and what trainers need to train on it."""

from deskgym_env.client import DeskgymEnv
from deskgym_env.curriculum import draw_rows, make_curriculum
from deskgym_env.episode import AsyncEpisode
from deskgym_env.errors import EpisodeLostError, ServerError, ServerStartError
from deskgym_env.generic_tools import GenericTools
from deskgym_env.local_server import LocalServer, serve
from deskgym_env.models import DeskgymAction, DeskgymObservation, DeskgymState
from deskgym_env.rollout import Rollout
from deskgym_env.task_rows import Row, fetch_rows, list_tasks, make_datasets, make_rows
from deskgym_env.task_toolset import make_toolset
from deskgym_env.toolsets import EvidenceTools, ManagerTools, ScriptTools, ShellTools

__all__ = [
    "AsyncEpisode",
    "DeskgymAction",
    "DeskgymEnv",
    "DeskgymObservation",
    "DeskgymState",
    "EpisodeLostError",
    "EvidenceTools",
    "GenericTools",
    "LocalServer",
    "ManagerTools",
    "Rollout",
    "Row",
    "ScriptTools",
    "ServerError",
    "ServerStartError",
    "ShellTools",
    "draw_rows",
    "fetch_rows",
    "list_tasks",
    "make_curriculum",
    "make_datasets",
    "make_rows",
    "make_toolset",
    "serve",
]
