// The recorded runs, as viewer/data.py wrote them, and the texts that their calls refer to by number.

const data = JSON.parse(byId("data").textContent);
const INPUTS = "inputs";

function partsAt(partNumbers) {
  return partNumbers.map((number) => {
    const [label, text, isData, caption] = data.parts[number];
    return { label, text, isData, caption };
  });
}

/** Returns the turns of a model call's prompt, oldest first. */
function turnsOf(call) {
  const turns = [];
  for (let number = call.turn; number != null; number = data.turns[number].before) turns.push(data.turns[number]);
  return turns.reverse();
}

/** Returns a message's parts. One that extends an earlier prompt holds only the text that it added. */
function partsOfMessage(number) {
  const added = [];
  let message = data.messages[number];
  for (; message.extends != null; message = data.messages[message.extends]) added.push(...partsAt(message.parts));
  const parts = partsAt(message.parts);
  if (!added.length) return parts;
  const text = [parts[0], ...added.reverse()].map((part) => part.text).join("");
  return [{ ...added.at(-1), text }];
}

/** Puts a model call's whole prompt together. This is done only when a reader opens it. */
function promptOf(call) {
  return turnsOf(call).flatMap((turn) => partsOfMessage(turn.message));
}

function textOfParts(partNumbers) {
  return partsAt(partNumbers).map((part) => `${part.caption}\n${part.text}`).join("\n");
}

/** Whether the search finds a call. Parameters and tools count where they first appear, like any other text. */
function callMatches(call, pattern) {
  call.text ??= [call.name, ...call.marks, textOfParts(call.parts), textOfParts(call.folded?.parts ?? [])].join("\n");
  return contains(call.text, pattern);
}

/** A run's inputs stand above its calls, and are shown like one. */
function inputsAsCall(run) {
  const folded = run.startingState.length ? { title: "Starting state", parts: run.startingState } : null;
  return { seq: INPUTS, kind: "run", name: "Inputs", depth: 0, marks: [], parts: run.inputs, folded };
}

for (const run of data.runs) {
  const seenSettings = new Set();
  for (const call of run.calls) {
    if (call.settings == null || seenSettings.has(call.settings)) continue;
    seenSettings.add(call.settings);
    call.folded = { title: "Parameters and tools", parts: data.settings[call.settings] };
  }
  const hasInputs = run.inputs.length + run.startingState.length > 0;
  run.entries = hasInputs ? [inputsAsCall(run), ...run.calls] : run.calls;
  run.bySeq = new Map(run.entries.map((call) => [call.seq, call]));
}
