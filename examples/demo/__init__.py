"""Records a LangChain agent, then replays it with the model gone."""
