// The conversation: a card for each call, with what was new in it.

function conversationItems(run) {
  return run.entries.map((call) => {
    const node = el("article", "card");
    node.style.setProperty("--depth", Math.min(call.depth, 6));
    const fill = (pattern) => node.replaceChildren(callHeading(call, pattern), ...callBody(call, pattern));
    return callItem(call, node, fill);
  });
}
