"""What the Pydantic AI tests share."""

from openai import AsyncOpenAI
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

from agenttape import use_cassette
from tests.support import aws

bodies = []
"""One entry for each tool body that ran."""


def model(api="openai", url=None):
    """A model that makes no retries. All but Bedrock's read their key from the environment."""
    if api in ("openai", "responses"):
        client = AsyncOpenAI(base_url=url, max_retries=0, default_headers={"Connection": "close"})
        kind = OpenAIChatModel if api == "openai" else OpenAIResponsesModel
        return kind("gpt-4o-mini", provider=OpenAIProvider(openai_client=client))
    if api == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        client = AsyncAnthropic(base_url=url, max_retries=0, default_headers={"Connection": "close"})
        return AnthropicModel("claude-haiku-4-5", provider=AnthropicProvider(anthropic_client=client))
    assert url, "these clients would otherwise use their provider's own address"
    if api == "gemini":
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleModel("gemini-3.5-flash", provider=GoogleProvider(base_url=url))
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    provider = BedrockProvider(bedrock_client=aws.client("bedrock-runtime", url))
    return BedrockConverseModel("us.amazon.nova-micro-v1:0", provider=provider)


def seen(result):
    """What a program can read from a run, without its times and its own random ids."""
    parts = [part for message in result.all_messages() for part in message.parts]
    fields = [(type(part), vars(part) | {"timestamp": None}) for part in parts]
    return result.output, result.usage, result.metadata, fields


async def twice(path, provider, run, **arguments):
    """Records and replays `run`, with no gap. Returns its outcome, which was the same both times, and the replay."""
    with use_cassette(path, mode="record", gaps="error", **arguments):
        live = await run()
    before = (provider.hits, len(bodies))
    with use_cassette(path, mode="replay", gaps="error", **arguments) as tape:
        assert await run() == live
    assert (provider.hits, len(bodies)) == before
    return live, tape
