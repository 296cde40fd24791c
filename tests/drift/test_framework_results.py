"""What a framework's tool gives beside its result."""

import agenttape


def drift(tmp_path, run, *values):
    for name, value in zip("ab", values, strict=True):
        with agenttape.use_cassette(tmp_path / name, mode="record"):
            run(value)
    return [
        (change.severity, change.kind, change.path)
        for change in agenttape.diff(tmp_path / "a", tmp_path / "b")
    ]


def test_an_artifact_is_part_of_the_result(tmp_path):
    from langchain_core.tools import tool

    def run(artifact):
        @tool(response_format="content_and_artifact")
        def search() -> tuple:
            """Search."""
            return "Found.", artifact

        search.invoke({})

    assert drift(tmp_path, run, {"rows": 1}, {}) == [("breaking", "removed", "artifact.rows")]


def test_an_output_that_is_marked_as_an_error_is_one(tmp_path):
    from llama_index.core.tools import BaseTool, ToolMetadata, ToolOutput

    def run(failed):
        class Search(BaseTool):
            metadata = ToolMetadata("Search.", "search")

            def __call__(self, input):
                return ToolOutput("search", content="Hm.", raw_input={}, raw_output="Hm.", is_error=failed)

        Search()("x")

    assert drift(tmp_path, run, False, True) == [("breaking", "failed", "")]
