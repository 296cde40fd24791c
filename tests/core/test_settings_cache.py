"""Reading an object's constant fields only once changes nothing but the time that a call takes."""

import gc
import os
import random
import weakref

import httpx
import pytest
from pydantic import BaseModel, ConfigDict

from agenttape import adapter
from agenttape.adapter import fields
from agenttape.redaction import Redactor, environment, texts
from tests.core.test_object_settings import Guard, Mood


class AzureOpenAI:
    base_url = httpx.URL("https://example.invalid/v1")


class Model(BaseModel):
    model_config = ConfigDict(extra="allow")
    temperature: object = 1
    model_name: object = None
    model_kwargs: object = None
    api_base: object = None
    client: object = None


def counting(start):
    def count():
        nonlocal start
        start += 1

    return count


VALUES = [
    *(lambda value=value: value for value in (None, 0, False, 1, 1.0, True, "", "small", Mood.CALM)),
    lambda: "https://example.invalid/deployments/east",
    lambda: [1],
    lambda: {"top_p": 1},
    lambda: counting(1),
    *(list, dict, Guard, AzureOpenAI),
]
NAMES = [*Model.model_fields, "extra"]


def change(model, rng):
    """Replaces a field, or changes its value in place."""
    name = rng.choice(NAMES)
    value, number = getattr(model, name, None), rng.choice([1, 1.0, True, 2])
    if rng.random() < 0.4:
        setattr(model, name, rng.choice(VALUES)())
    elif isinstance(value, dict):
        value["top_p"] = number
    elif isinstance(value, list):
        value[:] = [number]
    elif isinstance(value, Guard):
        value.level = number
    elif isinstance(value, AzureOpenAI):
        value.base_url = httpx.URL(f"https://example.invalid/deployments/d{number}")
    elif callable(value):
        value()


def described_calls(seed, is_cached):
    rng, model = random.Random(seed), Model()
    watch = fields.watch_of(model)

    def forget():
        if not is_cached:
            watch.read, watch.settings = fields._Reader(), None

    for _ in range(150):
        if rng.random() < 0.5:
            change(model, rng)
        params = rng.choice([{}] * 6 + [{"temperature": 1}, {"temperature": "one"}, {"top_p": 1}])
        call = adapter.Call("llm", rng.choice(["small"] * 6 + ["large"]), {"params": params})
        forget()
        adapter.add_settings(call, model, skip=rng.choice([()] * 6 + [("temperature",)]))
        yield repr((call.request, call.unset_settings, sorted(call.default_settings)))
        if rng.random() < 0.2:  # A real call, which may change its model.
            watch.started()
            change(model, rng)
            forget()
            watch.ended()


@pytest.mark.parametrize("seed", range(20))
def test_settings_are_the_same_with_and_without_the_cache(seed):
    assert list(described_calls(seed, is_cached=True)) == list(described_calls(seed, is_cached=False))


def test_an_object_that_holds_itself_is_not_kept_alive():
    model = Model()
    model.client = model.model_kwargs = [model]
    adapter.add_settings(adapter.Call("llm", "small", {}), model)
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("seed", range(5))
def test_a_redactor_is_the_same_with_and_without_what_earlier_ones_learned(seed, monkeypatch):
    rng = random.Random(seed)
    secrets = [f"{rng.getrandbits(80):x}-{number}" for number in range(6)]
    values = [*secrets, "postgres", f"redis://ann:{secrets[0]}@localhost"]

    def found(exempt):
        redactor = Redactor(exempt)
        clean = redactor.text(" ".join(secrets))
        redactor.learn(rng.choice(secrets))  # The next redactor must not know it.
        return clean, redactor.redacted

    for _ in range(30):
        monkeypatch.setitem(os.environ, rng.choice(["SHOP_KEY", "DB_PASS", "COLOUR"]), rng.choice(values))
        exempt = rng.choice([(), (), ["!SHOP_KEY"]])
        found(exempt)
        cached = found(exempt)
        environment._secret_in.cache_clear()
        texts._knowing.cache_clear()
        assert found(exempt) == cached
