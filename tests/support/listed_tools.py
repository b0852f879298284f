"""A mock of `/api/tools`, and a tool with a parameter of each kind that a schema can give."""

from loopback import Loopback

from deskgym_env import make_toolset

ORDER = {
    "name": "order",
    "description": 'Order a "pizza" from C:\\new.\n\nReturns: its number, in """quotes"""',
    "inputSchema": {
        "type": "object",
        "properties": {
            "count": {"type": "integer", "default": 1, "description": "How many.\nRaises: the price."},
            "name": {"type": "string", "description": "Which (choices: any on the menu)"},
            "tip": {"type": ["number", "null"], "default": 0.5, "description": "The tip."},
            "is_hot": {"type": "boolean", "default": False},
            "size": {"type": "string", "enum": ["small", "large"], "description": "Its size."},
            "crust": {"anyOf": [{"$ref": "#/$defs/Crust"}, {"type": "null"}], "description": "Its crust."},
            "toppings": {"type": "array", "items": {"type": "string"}, "default": []},
            "extras": {"type": "object", "additionalProperties": {"type": "integer"}},
            "address": {"$ref": "#/$defs/Address", "description": "Where to."},
            "slot": {"type": "array", "prefixItems": [{"type": "integer"}, {"type": "integer"}]},
            "table": {"type": ["integer", "string"]},
            "note": True,
        },
        "required": ["name", "size"],
        "$defs": {
            "Crust": {"oneOf": [{"const": "thin"}, {"const": "deep"}]},
            "Address": {"type": "object", "properties": {"care_of": {"$ref": "#/$defs/Address"}}},
        },
    },
}
LIST = {"name": "list", "description": 'Show the "menu"', "inputSchema": {"type": "object"}}


class ToolList(Loopback):
    def __init__(self, tools):
        super().__init__()
        self.tools = tools

    def reply_to(self, handler):
        return 200, {"tools": self.tools}


def toolset_of(*tools):
    with ToolList(tools) as mock:
        return make_toolset(mock.url, "pizza_shop-L1")
