"""Each request body that `/docs` offers works as it stands."""

import httpx
import pytest


@pytest.mark.parametrize("prefix", ["", "/tools", "/terminal", "/evidence", "/manager"])
def test_every_example_body_works(server, prefix):
    with httpx.Client(base_url=server.url + prefix, timeout=90) as http:
        paths = http.get("/openapi.json").json()["paths"]
        posts = {path: operations["post"] for path, operations in paths.items() if "post" in operations}
        replies = {}
        for path, operation in posts.items():
            key = None
            if "{key}" in path:
                key = replies["/agent/episodes"][f"{path.rpartition('/')[2]}_url"].split("/")[-2]
            example = operation["requestBody"]["content"]["application/json"]["example"]
            reply = http.post(path.format(env_name="deskgym", key=key), json=example)
            assert reply.status_code == 200 and "error" not in reply.json(), (path, reply.text)
            replies[path] = reply.json()
    observation = replies["/step"]["observation"]
    assert (observation.get("ok") or observation.get("success")) and not replies["/step"]["done"]
