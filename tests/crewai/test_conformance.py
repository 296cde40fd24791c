"""The adapter passes the suite for adapters that hook only tools."""

from crewai import LLM
from crewai.tools import BaseTool, tool

from agenttape.conformance import ToolAdapterSuite
from tests.crewai.support import agent, crew, model


def crew_of(llm, prompt, tools):
    return crew(agent(*tools, llm=llm), question=prompt)


class TestCrewAI(ToolAdapterSuite):
    packages = ("crewai", "crewai_core")
    other_api = "gemini"

    def run_agent(self, url, prompt, tools):
        return crew_of(model(base_url=url), prompt, map(tool, tools)).kickoff().raw

    async def arun_agent(self, url, prompt, tools):
        return (await crew_of(model(base_url=url), prompt, map(tool, tools)).akickoff()).raw

    def run_on_other_api(self, url, prompt, tools):
        llm = LLM(model="gemini/gemini-2.5-flash", client_params={"http_options": {"base_url": url}})
        return crew_of(llm, prompt, map(tool, tools)).kickoff().raw

    def run_with_context(self, url, prompt, body):
        """CrewAI hands a tool nothing but itself."""

        class NoteOrder(BaseTool):
            name: str = "note_order"
            description: str = "Note an order."
            notes: dict = {}

            def _run(self, order_id: int) -> str:
                return body(self.notes, order_id)

        note_order = NoteOrder()
        crew_of(model(base_url=url), prompt, [note_order]).kickoff()
        return note_order.notes
