"""The class for TRL that plays any task, or a mix."""

from typing import Any

from deskgym_env.rollout import Rollout


class GenericTools(Rollout):
    """Any task, through one tool. Tools keep the names that are drawn for each instance."""

    _has_named_tools = False

    async def call(self, tool: str, args: dict[str, Any] | None = None) -> str:
        """Call one of the tools that the task lists.

        Args:
            tool: The tool's name, exactly as listed.
            args: Its arguments, by name.
        """
        return await self._call(tool, args)
