// One output, in its parts.

const ANSWER = /answer|reply|response|output|completion|summary/i;
const LONG_SOURCE = 400;

function drawPart(part, className, alone) {
  const body = part.turns ? element("div", "turns", ...part.turns.map(drawTurn)) : drawValue(part.value);
  if (alone && part.turns) return body;
  const about = part.description && element("span", "", part.description);
  return element("section", `part ${className}`, element("h2", "", title(part.name), about), body);
}

// A conversation is its `history`, then the latest prompt and what was `done` for it.
function turnsOf(conversation) {
  const turns = Object.entries(conversation).flatMap(([name, held]) => (["history", "done"].includes(name) ? held : [{ user: held }]));
  return turns.flatMap((turn) => Object.entries(turn ?? {}));
}

// A row's second line says which of its cells are sections of one text, or conversations.
function partsOf(id) {
  const [row, special] = rows.get(id).textContent.split("\n").map(parsed);
  return form.inputs.flatMap((input) => {
    const value = row[input.column] ?? null, shown = Object.hasOwn(special, input.name) && special[input.name];
    if (!shown) return value === null ? [] : [{ ...input, value }];
    return shown.sections ?? [{ ...input, turns: turnsOf(shown.conversation ?? value) }];
  });
}

function drawOutput(id) {
  const parts = partsOf(id);
  if (parts.length < 2 || parts.some((part) => part.turns)) return parts.map((part) => drawPart(part, "", parts.length === 1));
  const answer = parts.findLast((part) => ANSWER.test(part.name) && !/reference|expected|gold/i.test(part.name)) ?? parts.at(-1);
  const others = parts.filter((part) => part !== answer);
  const beside = others.some((part) => flat(part.value).length > LONG_SOURCE) ? "beside" : "";
  return [element("div", beside, element("div", "", ...others.map((part) => drawPart(part, ""))), drawPart(answer, "answer"))];
}

function toggleFolds() {
  unfolded = !unfolded;
  for (const details of $("output").querySelectorAll("details")) details.open = unfolded;
}
