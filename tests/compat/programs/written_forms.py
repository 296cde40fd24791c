"""The ways in which format 2 lays a file out: wrapped prompts, `native` as JSON, and vectors in a blob."""

import openai

from tests.compat.world import KEY

FOLDED = (
    "Check each order before you say anything about it, and never guess. " * 3
    + "\n\n- Be brief.\n  Be kind.\n"
)
QUOTED = (
    'Say "hello" first, and then ask for the number of the order. ' * 3 + "\r\n  " + "请先检查订单。" * 20
)


def run_prompts(world):
    world.provider.replies("One.", "Two.", "Thought: look it up.", "It shipped.")
    scratchpad = "Answer with a Thought.\n" * 180
    prompts = [FOLDED, QUOTED, scratchpad, scratchpad + "Thought: look it up.\nObservation: Shipped."]
    with openai.OpenAI(base_url=world.provider.url, api_key=KEY, max_retries=0) as client:
        create = client.chat.completions.create
        return [create(model="gpt-test", messages=[{"role": "user", "content": each}]) for each in prompts]


def run_vectors(world):
    with openai.OpenAI(base_url=world.provider.url, api_key=KEY, max_retries=0) as client:
        batches = (["Refunds take five days.", "Tea."], ["How long?"])
        return [client.embeddings.create(model="embed-test", input=each, dimensions=32) for each in batches]
