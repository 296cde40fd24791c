"""LLMs that are not OpenAI's: their responses are rebuilt from a template."""

import functools
import threading
import warnings
from typing import ClassVar

import pytest
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.base.llms.types import ThinkingBlock, ToolCallBlock
from llama_index.core.llms import (
    ChatMessage,
    ChatResponse,
    CompletionResponse,
    CustomLLM,
    ImageBlock,
    LLMMetadata,
    MockLLM,
    TextBlock,
)
from llama_index.core.llms.callbacks import llm_chat_callback, llm_completion_callback
from llama_index.core.llms.function_calling import FunctionCallingLLM
from llama_index.core.llms.llm import ToolSelection
from llama_index.core.multi_modal_llms import MultiModalLLM, MultiModalLLMMetadata
from pydantic import BaseModel

import agenttape
from agenttape.errors import TapeWarning
from tests.llamaindex.support import SHAPES, ask, ask_agent, edit, text_of, twice

ANSWER = "@home it left our store early on Monday."
ran = []


@pytest.fixture(autouse=True)
def _nothing_has_run():
    ran.clear()


class Raw(BaseModel):
    text: str
    serial: int = 0
    usage: dict | None = None


class Parrot(CustomLLM):
    answer: str = ANSWER
    temperature: float = 0.2
    api_key: str = "parrot-0123456789"

    @property
    def metadata(self):
        return LLMMetadata(model_name="parrot")

    @llm_completion_callback()
    def complete(self, prompt, formatted=False, **kwargs):
        ran.append(prompt)
        raw = Raw(text=self.answer, usage={"prompt_tokens": 5, "completion_tokens": 7})
        return CompletionResponse(
            text=self.answer, raw=raw, additional_kwargs={"cost": 0.25, "@odd": {1: (2,)}}
        )

    @llm_completion_callback()
    def stream_complete(self, prompt, formatted=False, **kwargs):
        ran.append(prompt)
        for end in range(5, len(self.answer) + 5, 5):
            delta = self.answer[end - 5 : end]
            yield CompletionResponse(
                text=self.answer[:end], delta=delta, raw=Raw(text=delta, serial=end // 5000)
            )


class Caller(FunctionCallingLLM):
    """Thinks, calls a tool, then answers. Its async methods call its sync ones, and it has no tool-call blocks."""

    blocks: bool = False

    @property
    def metadata(self):
        return LLMMetadata(model_name="caller", is_chat_model=True, is_function_calling_model=True)

    def _reply(self, messages, arguments='{"order_id":  17}'):
        if messages[-1].role == "tool":
            return ChatMessage(role="assistant", content=f"So: {messages[-1].content}")
        blocks = [ThinkingBlock(content="I should look.", additional_information={"signature": "c2ln"})]
        blocks.append(TextBlock(text="One moment."))
        if self.blocks:
            blocks.append(ToolCallBlock(tool_call_id="t1", tool_name="lookup", tool_kwargs=arguments))
        calls = [{"ref": "t1", "tool": "lookup", "input": {"order_id": 17}}]
        return ChatMessage(role="assistant", blocks=blocks, additional_kwargs={"tool_uses": calls})

    @llm_chat_callback()
    def chat(self, messages, **kwargs):
        ran.append(messages)
        return ChatResponse(message=self._reply(messages), raw={"stop_reason": "end_turn"})

    @llm_chat_callback()
    def stream_chat(self, messages, **kwargs):
        ran.append(messages)
        for arguments in ('{"ord', '{"order_id":  1', '{"order_id":  17}'):
            yield ChatResponse(message=self._reply(messages, arguments), delta="")

    @llm_chat_callback()
    async def achat(self, messages, **kwargs):
        return self.chat(messages, **kwargs)

    @llm_chat_callback()
    async def astream_chat(self, messages, **kwargs):
        async def chunks():
            for chunk in self.stream_chat(messages, **kwargs):
                yield chunk

        return chunks()

    def complete(self, prompt, **kwargs):
        raise NotImplementedError

    acomplete = stream_complete = astream_complete = complete

    def _prepare_chat_with_tools(self, tools, user_msg=None, chat_history=None, **kwargs):
        return {"messages": chat_history, "tools": tools}

    def get_tool_calls_from_response(self, response, **kwargs):
        uses = response.message.additional_kwargs.get("tool_uses", [])
        return [
            ToolSelection(tool_id=use["ref"], tool_name=use["tool"], tool_kwargs=use["input"]) for use in uses
        ]


def lookup(order_id: int) -> str:
    ran.append(order_id)
    return "Shipped."


@pytest.mark.parametrize("make", [Parrot, MockLLM, lambda: MockLLM(max_tokens=9)])
def test_every_shape_gives_the_same_objects_callbacks_spans_and_tokens(path, witness, make):
    llm = make()
    twice(path, None, lambda: ([ask(llm, shape) for shape in SHAPES], witness.take()))
    assert len(agenttape.load(path).events) == 8
    assert len(ran) == (8 if make is Parrot else 0)


@pytest.mark.parametrize("borrower_is_used", [False, True])
def test_a_class_that_borrows_methods_changes_nothing_for_their_lenders(path, witness, borrower_is_used):
    class Borrower(Parrot):
        chat, complete = CustomLLM.chat, Parrot.complete

    llm = Borrower() if borrower_is_used else Parrot()
    shapes = ["complete"] if borrower_is_used else ["chat", "complete"]
    twice(path, None, lambda: ([ask(llm, shape) for shape in shapes], witness.take()))
    assert len(ran) == len(agenttape.load(path).events) == len(shapes)


def test_the_cassette_is_neutral_and_holds_no_key(path):
    with agenttape.use_cassette(path, mode="record") as tape:
        Parrot().complete("Where?", top_p=0.5)
    (event,) = tape.events
    assert (event.name, event.request["params"]) == ("parrot", {"temperature": 0.2, "top_p": 0.5})
    assert event.response["usage"] == {"input_tokens": 5, "output_tokens": 7}
    assert [path.read_text().count(text) for text in ("left our store", "parrot-0123")] == [1, 0]


def test_a_cumulative_stream_is_stored_in_linear_size_and_in_one_piece(path):
    class Wordy(Parrot):
        answer: str = " ".join(f"word{number}" for number in range(600))

    llm = Wordy()
    chunks = twice(path, None, lambda: ask(llm, "stream_complete"))
    assert len(chunks) > 900
    assert path.read_text().count("word") == 600
    assert path.stat().st_size < 2 * len(llm.answer)


@pytest.mark.parametrize("recorded", ["complete", "stream_complete"])
@pytest.mark.parametrize("new", ["", " on the very last day of the old year"])
def test_an_edit_reaches_every_shape(path, recorded, new):
    with agenttape.use_cassette(path, mode="record"):
        ask(Parrot(), recorded)
    edit(path, " early on Monday", new)
    for shape in ("complete", "acomplete", "stream_complete", "astream_complete"):
        with agenttape.use_cassette(path):
            responses = ask(Parrot(), shape)
        assert text_of(responses[-1]) == f"@home it left our store{new}."
        if "stream" in shape:
            assert "".join(each.delta for each in responses) == text_of(responses[-1])
        elif recorded == "complete":
            assert responses[0].raw.text == text_of(responses[0])


@pytest.mark.parametrize("blocks", [False, True])
@pytest.mark.parametrize("streaming", [False, True])
def test_an_agent_over_a_model_with_its_own_kind_of_tool_call(path, witness, blocks, streaming):
    llm = Caller(blocks=blocks)

    def scenario(streaming=streaming):
        output = ask_agent(FunctionAgent(llm=llm, tools=[lookup], streaming=streaming))
        return output.response, output.raw, witness.take("callback", "event")

    response, _, (log, _) = twice(path, None, scenario)
    assert (response.content, len(ran), log.count("callback start llm")) == ("So: Shipped.", 3, 4)
    assert "continues: 1" in path.read_text()
    assert agenttape.load(path).events[2].request["messages"][1]["echoed"][0].startswith("thinking")
    edit(path, "order_id: 17", "order_id: 23")
    edit(path, "I should look.", "Hmm.")
    for way in (False, True):
        with agenttape.use_cassette(path) as tape:
            assert scenario(way)[0].content == "So: Shipped."
        assert tape.tool_calls[0].arguments == {"order_id": 23}
    assert len(ran) == 3


@pytest.mark.parametrize("streaming", [False, True])
def test_a_script_reaches_a_model_that_does_not_read_blocks(streaming):
    script = [agenttape.ToolCall("lookup", {"order_id": 5}), "Done."]
    with agenttape.use_script(script, tools={"lookup": "Lost."}) as tape:
        assert str(ask_agent(FunctionAgent(llm=Caller(), tools=[lookup], streaming=streaming))) == "Done."
    assert (tape.tool_calls[0].arguments, ran) == ({"order_id": 5}, [])


def test_methods_from_a_mixin_and_classes_made_inside_the_tape(path):
    def scenario():
        class Mixin:
            def complete(self, prompt, formatted=False, **kwargs):
                ran.append(prompt)
                return CompletionResponse(text="mixed")

        class Late(Mixin, Parrot):
            def stream_complete(self, prompt, formatted=False, **kwargs):
                ran.append(prompt)
                yield CompletionResponse(text="late", delta="late")

        return Late().complete("a").text, ask(Late(), "astream_complete", "b")[0].text

    assert twice(path, None, scenario) == ("mixed", "late")
    assert ran == ["a", "b"]


def test_a_raw_result_that_cannot_be_kept_is_reported(path):
    class Locked(Parrot):
        def complete(self, prompt, formatted=False, **kwargs):
            return CompletionResponse(text="fine", raw={"lock": threading.Lock(), "id": 4})

    with pytest.warns(TapeWarning, match="lock.*None in replay"), agenttape.use_cassette(path, mode="record"):
        Locked().complete("a")
    with agenttape.use_cassette(path):
        assert Locked().complete("a").raw == {"lock": None, "id": 4}


def test_a_secret_across_two_chunks_is_not_written(path):
    secret = "sk-" + "a1B2c3D4e5" * 4
    with agenttape.use_cassette(path, mode="record"):
        ask(Parrot(answer=f"Use {secret} now."), "stream_complete")
    assert not any(secret[at : at + 5] in path.read_text() for at in range(len(secret) - 5))
    with agenttape.use_cassette(path):
        assert ask(Parrot(answer=f"Use {secret} now."), "stream_complete")[-1].text == "Use <redacted:1> now."


def test_an_llm_made_of_others_falls_back_for_real():
    class Fallback(Parrot):
        models: list

        def complete(self, prompt, formatted=False, **kwargs):
            try:
                return self.models[0].complete(prompt)
            except TimeoutError:
                return self.models[1].complete(prompt)

    with agenttape.use_script(["Here."], faults=[agenttape.Fault("llm", "timeout")]) as tape:
        assert Fallback(models=[Parrot(), MockLLM()]).complete("Anyone?").text == "Here."
    assert ([event.name for event in tape.llm_calls], ran) == (["parrot", "MockLLM"], [])


def test_an_llm_that_makes_another_on_first_use_is_taped_as_a_whole(path):
    class Lazy(Parrot):
        inner: object = None

        def complete(self, prompt, formatted=False, **kwargs):
            self.inner = self.inner or Parrot()
            return self.inner.complete(prompt)

    def scenario():
        llm = Lazy(temperature=1)
        return [llm.complete(prompt).text for prompt in "ab"]

    assert (twice(path, None, scenario), ran) == ([ANSWER] * 2, ["a", "b"])


@pytest.mark.parametrize("shape", SHAPES[4:])
def test_an_llm_that_holds_another_but_answers_itself_is_reported(path, shape):
    class Local(Parrot):
        spare: object = None

        def complete(self, prompt, formatted=False, **kwargs):
            return self.spare.complete(prompt) if prompt == "Hard." else CompletionResponse(text="Easy.")

        def stream_complete(self, prompt, formatted=False, **kwargs):
            yield self.complete(prompt)

    with agenttape.use_cassette(path, mode="record"), warnings.catch_warnings():
        warnings.simplefilter("error", TapeWarning)
        assert ask(Local(spare=Parrot()), shape, "Hard.")[-1].text == ANSWER
        with pytest.warns(TapeWarning, match=r"Local\.\w*complete .* runs in replay"):
            ask(Local(spare=Parrot()), shape)


def test_a_structured_prediction_that_asks_no_hooked_method_is_reported(path):
    class Constrained(Parrot):
        def structured_predict(self, output_cls, prompt, **arguments):
            return output_cls(text="Made here.")

    with pytest.warns(TapeWarning, match="structured_predict"), agenttape.use_cassette(path, mode="record"):
        Constrained().structured_predict(Raw, None)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_multi_modal_llm_is_matched_on_its_images(path):
    class Eye(MultiModalLLM):
        metadata: ClassVar = MultiModalLLMMetadata(model_name="eye")
        rate_limiter: ClassVar = None

        def to_payload(self):
            return {}

        def complete(self, prompt, image_documents, **kwargs):
            ran.append(prompt)
            return CompletionResponse(text="A cat.")

    Eye.__abstractmethods__ = frozenset()
    assert twice(path, None, lambda: Eye().complete("What?", [ImageBlock(image=b"a cat")]).text) == "A cat."
    with pytest.raises(agenttape.MismatchError, match="content"), agenttape.use_cassette(path):
        Eye().complete("What?", image_documents=[ImageBlock(image=b"a dog")])
    assert ran == ["What?"]


def test_thinking_that_comes_in_pieces_and_text_in_several_blocks_stand_once(path):
    thoughts = ["Zebras ", "come ", "first."]
    paragraphs = ["Zebras have stripes, as all know.", "Yaks have none of those at all."]

    class Thinker(Caller):
        def stream_chat(self, messages, **kwargs):
            for thought in thoughts:
                message = ChatMessage(role="assistant", additional_kwargs={"thinking_delta": thought})
                yield ChatResponse(message=message, delta="", raw={"delta": {"thinking": thought}})
            for piece in ('{"query": "ga', 'zelle"}'):
                yield ChatResponse(
                    message=ChatMessage(role="assistant"), raw={"delta": {"partial_json": piece}}
                )
            blocks = [ThinkingBlock(content="".join(thoughts))]
            for text in paragraphs:
                blocks = [*blocks, TextBlock(text=text)]
                yield ChatResponse(message=ChatMessage(role="assistant", blocks=blocks), delta=text)

    twice(path, None, lambda: ask(Thinker(), "stream_chat"))
    assert [path.read_text().count(word) for word in ("come", "stripes", "Yaks", "gazelle")] == [1, 1, 1, 1]


def test_methods_that_a_decorator_has_made_objects(path):
    class Counted:
        def __init__(self, function):
            functools.update_wrapper(self, function)

        def __get__(self, instance, owner):
            return self if instance is None else functools.partial(self, instance)

        def __call__(self, *args, **kwargs):
            return self.__wrapped__(*args, **kwargs)

    class Mixin:
        @functools.cache  # noqa: B019
        def complete(self, prompt, formatted=False, **kwargs):
            ran.append(prompt)
            return CompletionResponse(text="cached")

        @Counted
        async def acomplete(self, prompt, formatted=False, **kwargs):
            ran.append(prompt)
            return CompletionResponse(text="counted")

    class Decorated(Mixin, Parrot):
        __hash__ = object.__hash__

    async def scenario():
        return Decorated().complete("a").text, (await Decorated().acomplete("b")).text

    assert (twice(path, None, scenario), ran) == (("cached", "counted"), ["a", "b"])
