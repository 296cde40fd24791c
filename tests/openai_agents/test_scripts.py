"""Scripts and faults through the unchanged agent, `ScriptedModel`, and mock tools."""

import openai
import pytest
from agents import (
    Agent,
    ModelBehaviorError,
    ModelRetrySettings,
    ModelSettings,
    Runner,
    function_tool,
    retry_policies,
)
from pydantic import BaseModel

from agenttape import Fault, LoopError, MismatchError, MockTool, Reply, ToolCall, use_cassette, use_script
from agenttape_openai_agents import ScriptedModel, as_tool
from tests.openai_agents.support import model, models, replaying, twice, watch, ways
from tests.support.server import Calls

bodies = []
REFUND = ToolCall("refund", {"order_id": 17})
RETRY = ModelSettings(
    retry=ModelRetrySettings(
        max_retries=1,
        backoff={"initial_delay": 0},
        policy=retry_policies.any(retry_policies.http_status([429, 500]), retry_policies.network_error()),
    )
)


@function_tool
def refund(order_id: int) -> str:
    """Refund an order."""
    bodies.append(order_id)
    return f"Refunded {order_id}."


@pytest.fixture(autouse=True)
def fresh():
    bodies.clear()


def agent(model, **more):
    return Agent(**{"name": "Support", "model": model, "tools": [refund], **more})


def deltas(seen, kind):
    return [event.delta for event in seen.events if getattr(event, "type", "") == f"response.{kind}.delta"]


@models
@ways
def test_a_script_drives_the_unchanged_agent(provider, api, way):
    replies = [[REFUND, ToolCall("refund", {"order_id": 18})], Reply(chunks=["All ", "done."], usage=(5, 2))]
    with use_script(replies, {"refund": lambda order_id: f"No to {order_id}."}) as tape:
        seen = watch(agent(model(api, provider), model_settings=ModelSettings(include_usage=True)), "Go", way)
    assert (seen.output, seen.responses[1].usage.total_tokens) == ("All done.", 7)
    assert [message["content"] for message in tape.llm_calls[1].request["messages"][-2:]] == [
        "No to 17.",
        "No to 18.",
    ]
    assert (provider.hits, bodies) == (0, [])
    if way == "run_streamed":
        assert deltas(seen, "output_text") == ["All ", "done."]
        assert len(deltas(seen, "function_call_arguments")) > 2


def test_a_script_needs_no_key_and_hands_off():
    with use_script([ToolCall("transfer_to_billing", {}), "Hello."]) as tape:
        seen = watch(agent("gpt-4o", handoffs=[agent("gpt-4o-mini", name="Billing")]), "Go")
    assert (seen.result.last_agent.name, [event.name for event in tape.events]) == (
        "Billing",
        ["gpt-4o", "gpt-4o-mini"],
    )


def test_a_tool_that_the_script_does_not_list_fails_the_run():
    with (
        pytest.raises(MismatchError),
        use_script([REFUND, "Done."]),
        pytest.raises(MismatchError, match="refund"),
    ):
        watch(agent("gpt-4o"), "Go")
    assert bodies == []


def test_a_reply_that_repeats_is_a_loop():
    with pytest.raises(LoopError, match="refund"), use_script([REFUND], {"refund": "No."}):
        watch(agent("gpt-4o"), "Go", max_turns=50)


@models
def test_a_forced_tool_that_the_script_does_not_call(provider, api):
    with pytest.raises(MismatchError, match="forces the tool refund"), use_script(["No."]):
        watch(agent(model(api, provider), model_settings=ModelSettings(tool_choice="refund")), "Go")


def test_structured_output_is_served_as_written():
    class Verdict(BaseModel):
        refund: bool

    with use_script(['{"refund": true}', "{oops"]):
        good, bad = (watch(agent("gpt-4o", output_type=Verdict), "Go") for _ in range(2))
    assert (good.output, bad.error[0]) == (Verdict(refund=True), ModelBehaviorError)


@models
@ways
@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("rate_limit", openai.RateLimitError),
        ("server_error", openai.InternalServerError),
        ("timeout", openai.APITimeoutError),
        ("disconnect", openai.APIConnectionError),
    ],
)
def test_a_fault_is_the_providers_own_error(provider, api, way, fault, error):
    with use_script(["One two three four."], faults=[Fault("llm", fault)]):
        seen = watch(agent(model(api, provider)), "Go", way)
    assert seen.error[0] is error
    assert fault != "disconnect" or way == "run" or "".join(deltas(seen, "output_text")) == "One two"


@pytest.mark.parametrize("api", ["responses", "chat"])
@ways
def test_the_sdks_retry_gets_the_recorded_answer(provider, path, api, way):
    provider.replies(Calls(("refund", {"order_id": 17})), "Done.")
    with use_cassette(path, mode="record"):
        watch(agent(model(api, provider)), "Go")
    with replaying(path, provider, bodies, faults=[Fault("llm", "rate_limit", nth=2, retry_after=0)]):
        seen = watch(agent(model(api, provider), model_settings=RETRY), "Go", way)
    assert (seen.output, seen.usage.requests) == ("Done.", 3)


@ways
def test_a_truncated_answer_ends_as_each_api_ends_one(provider, way):
    with use_script(["12345678"], faults=[Fault("llm", "truncate", times=2)]):
        chat, responses = (watch(agent(model(api, provider)), "Go", way) for api in ("chat", "responses"))
    assert (chat.output, responses.error[0]) == ("1234", ModelBehaviorError)


@pytest.mark.parametrize(
    "fault", [Fault("llm", "malformed_json"), Fault("tool", ConnectionError("down"))], ids=["llm", "tool"]
)
def test_the_model_is_told_of_a_broken_call_or_tool(fault):
    with use_script([REFUND, "Sorry."], {"refund": "Refunded."}, faults=[fault]) as tape:
        assert watch(agent("gpt-4o"), "Go").output == "Sorry."
    assert "error occurred" in tape.llm_calls[1].request["messages"][-1]["content"]


@ways
def test_a_scripted_model_runs_the_real_tools(way):
    scripted = ScriptedModel([REFUND, lambda request: request["messages"][-1]["content"]], model="large")
    seen = watch(agent(scripted), "Go", way)
    assert (seen.output, bodies, seen.usage.requests) == ("Refunded 17.", [17], 2)
    assert [event.name for event in scripted.tape.llm_calls] == ["large", "large"]
    assert [data["model"] for data, _ in seen.spans if data["type"] == "generation"] == ["large", "large"]
    assert way == "run" or deltas(seen, "output_text") == ["Refunded", " 17."]


def test_a_scripted_model_fails_and_runs_out():
    scripted = ScriptedModel(replies=["Hello."], repeat_last=False, faults=[Fault("llm", "server_error")])
    assert watch(agent(scripted, model_settings=RETRY), "Go").output == "Hello."
    with pytest.raises(MismatchError, match="run out"):
        watch(agent(scripted), "Again")


@ways
def test_a_scripted_model_can_be_recorded(path, way):
    assert twice(
        path, lambda: watch(agent(ScriptedModel([REFUND, "Done."])), "Go", way), bodies=bodies
    ).output


@pytest.mark.parametrize(("parallel", "peak"), [(True, 3), (False, 1)])
def test_a_mock_tool_stands_alone(parallel, peak):
    mock = MockTool(
        "refund", ["Yes.", OSError("down")], delay=0.01, parallel=parallel, parameters={"order_id": int}
    )
    scripted = ScriptedModel([[REFUND] * 3, "Done."])
    watch(agent(scripted, tools=[as_tool(mock)]), "Go")
    first, second = (event.request for event in scripted.tape.llm_calls)
    assert first["tools"][0]["parameters"]["properties"] == {"order_id": {"type": "integer"}}
    assert ["error" in message["content"] for message in second["messages"][-3:]] == [False, True, True]
    assert (mock.calls, mock.peak_concurrency) == ([{"order_id": 17}] * 3, peak)


async def test_a_scripted_models_own_tape_has_no_gap_for_the_tools_that_run(caplog):
    def refund(amount: int) -> str:
        return f"Refunded {amount}."

    model = ScriptedModel([ToolCall("refund", {"amount": 40}), "Done."])
    result = await Runner.run(Agent(name="support", model=model, tools=[function_tool(refund)]), "Refund me.")
    assert result.final_output == "Done."
    assert not model.tape.gaps
    assert "untaped_tool" not in caplog.text
