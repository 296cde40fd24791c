
// Each view is a list of items: {node, call, text, changed, fill}. `fill` draws an item's content, and
// runs only once it is near the screen.

function timelineItems(run) {
  const end = run.calls.reduce((most, call) => Math.max(most, call.start + (call.duration ?? 0)), 0);
  $("ticks").replaceChildren(...(end ? [0, end / 2, end].map((ms) => el("span", "", time(ms))) : []));
  return run.calls.map((call, index) => {
    const node = el("div", "row");
    node.id = `call-${index}`;
    node.setAttribute("role", "option");
    const fill = (pattern) => {
      const bar = el("span", `bar ${call.failed ? "failed" : call.kind}`);
      // A cassette with no timings still shows its order.
      const [left, width] = end ? [call.start / end, (call.duration ?? 0) / end] : [index, 1].map((n) => n / run.calls.length);
      bar.style.left = `min(${left * 100}%, 100% - 3px)`;
      bar.style.width = `${width * 100}%`;
      const name = callName(call, pattern);
      name.style.paddingLeft = `${Math.min(call.depth, 8) * 16}px`;
      node.replaceChildren(
        el("span", "seq", call.seq),
        name,
        el("span", "track", bar),
        el("span", "figure", time(call.duration)),
        el("span", "figure tokens", call.tokens ? numbers.format(call.tokens[0] + call.tokens[1]) : ""),
      );
    };
    return { node, call, fill, text: () => textOf(call) };
  });
}

function detailNodes(run, call, pattern) {
  const nodes = [callHeading(call, pattern), ...partNodes(call, pattern)];
  const messages = [];
  for (let turn = call.turn; turn != null; turn = run.turns[turn][0]) messages.push(run.turns[turn][1]);
  const parts = (texts) => () => texts.flatMap((text) => run.texts[text]).map((part) => partNode(part, pattern));
  if (messages.length) nodes.push(folded(`Whole prompt: ${count(messages.length, "message")}`, parts(messages.reverse())));
  if (call.settings != null) nodes.push(folded("Parameters and tools", parts([call.settings])));
  return nodes;
}

function conversationItems(run) {
  return run.calls.map((call) => {
    const node = el("article", "card");
    node.style.marginLeft = `${Math.min(call.depth, 6) * 24}px`;
    const fill = (pattern) => node.replaceChildren(callHeading(call, pattern), ...partNodes(call, pattern));
    return { node, call, fill, text: () => textOf(call) };
  });
}

function diffItems(runs, diff) {
  return diff.rows.map((row) => {
    const calls = [runs[0].calls[row.old], runs[1].calls[row.new]];
    const changed = row.changes.length > 0;
    const node = el("article", changed ? "card pair" : "card pair same");
    const sides = (build) => el("div", "sides", calls.map((call, side) => el("div", "", call ? build(call, side) : null)));
    const fill = (pattern) => {
      const heading = sides((call) => callHeading(call, pattern));
      const whole = () => sides((call) => partNodes(call, pattern));
      const changes = row.changes.map((change) => changeNode(change, pattern));
      const details = folded("Calls in full", whole);
      if (!changed) details.firstChild.replaceChildren(heading);
      details.open = Boolean(pattern);
      node.replaceChildren(...(changed ? [heading, ...changes, details] : [details]));
    };
    const words = row.changes.flatMap((change) => [change.severity, change.headline, ...change.pieces.map((piece) => piece[1])]);
    return { node, changed, fill, text: () => [...calls.filter(Boolean).map(textOf), ...words].join("\n") };
  });
}

function changeNode(change, pattern) {
  const side = (mark, tag) =>
    el("div", "text", change.pieces
      .filter(([own]) => own === "same" || own === mark)
      .map(([own, text]) => el(own === mark ? tag : "span", "", highlighted(text, pattern))));
  return el("div", "change",
    el("div", "headline", el("span", `badge ${change.severity}`, change.severity), el("span", "", highlighted(change.headline, pattern))),
    change.pieces.length ? el("div", "sides", side("removed", "del"), side("added", "ins")) : null);
}
