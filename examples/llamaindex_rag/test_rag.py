"""To record again: pytest examples/llamaindex_rag --tape-mode=record"""

from examples.llamaindex_rag.rag import QUESTION, make_engine


def test_the_answer_comes_from_the_refund_policy(llamaindex_tape):
    response = make_engine().query(QUESTION)

    # The search itself ran for real, over the recorded embeddings.
    assert [source.metadata["file_name"] for source in response.source_nodes] == ["refunds.txt"]
    assert "14" in str(response)
    assert len(llamaindex_tape.llm_calls) == 1
