"""The adapter follows the core's rules for secret headers, damaged `native`, transport keys and routers."""

import pytest
import yaml
from agents import Agent, Model, ModelSettings

from agenttape import CassetteError, MismatchError, use_cassette
from tests.openai_agents.support import MODELS, client, model, models, replaying, twice, watch, ways

SESSION = "c7Kq2mVx9LpR4tZw8NbY"


@models
@ways
@pytest.mark.parametrize("place", ["client", "settings"])
def test_a_reply_that_repeats_the_session_cookie_is_redacted(provider, path, api, way, place):
    headers = {"Cookie": f"theme=midnight-blue; sessionid={SESSION}"}
    own = client(provider.url).with_options(default_headers=headers if place == "client" else {})
    settings = ModelSettings(extra_headers=headers if place == "settings" else None)
    provider.replies(f"You are {SESSION} and you like midnight-blue.")
    with use_cassette(path, mode="record"):
        watch(
            Agent(name="Support", model=MODELS[api]("gpt-4o-mini", own), model_settings=settings), "Hi", way
        )
    assert SESSION not in path.read_text()
    assert "you like midnight-blue" in path.read_text()


@ways
@pytest.mark.parametrize("damage", ["text", [1], {"span": "text"}, {"entries": [{"tokens": 1}]}], ids=repr)
def test_a_damaged_native_is_an_error_with_the_line(provider, path, way, damage):
    agent = Agent(name="Support", model=model("own", provider))
    with use_cassette(path, mode="record"):
        watch(agent, "Hi", way)
    cassette = yaml.safe_load(path.read_text())
    cassette["events"][0]["response"]["native"]["openai-agents"] = damage
    path.write_text(yaml.safe_dump(cassette))
    with pytest.raises(CassetteError, match=r"line \d+|\.yaml:\d+"), replaying(path, provider):
        watch(agent, "Hi", way)


@models
def test_transport_settings_are_not_compared_and_the_others_are(provider, path, api):
    def run(**settings):
        agent = Agent(name="Support", model=model(api, provider), model_settings=ModelSettings(**settings))
        return watch(agent, "Hi").output

    with use_cassette(path, mode="record"):
        live = run(timeout=30, extra_headers={"x-team": "a"}, extra_body={"verbose": True})
    with replaying(path, provider):
        assert run(extra_query={"api-version": "b"}, extra_body={"verbose": True}) == live
    with pytest.raises(MismatchError, match="region"), replaying(path, provider):
        run(extra_query={"region": "b"}, extra_body={"verbose": True})
    with pytest.raises(MismatchError, match="verbose"), replaying(path, provider):
        run(extra_body={"verbose": False})


def test_a_model_with_another_anywhere_in_a_list_is_a_router(provider, path):
    routed = []

    class Router(Model):
        def __init__(self):
            self.choice = ["cheap", model("chat", provider)]

        async def get_response(self, *args, **kwargs):
            routed.append(self.choice[0])
            return await self.choice[1].get_response(*args, **kwargs)

        def stream_response(self, *args, **kwargs):
            return self.choice[1].stream_response(*args, **kwargs)

    twice(path, lambda: watch(Agent(name="Support", model=Router()), "Hi"), provider)
    assert routed == ["cheap", "cheap"]
