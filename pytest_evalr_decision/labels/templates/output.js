// One output, drawn to be read. Users' text only ever goes into text nodes.

const SPEAKERS = { user: "User", assistant: "Assistant" };
const FOLDED = { system: "System prompt", thinking: "Thinking", summary: "Summary", retry: "Retry" };
const ANSWER = /answer|reply|response|output|completion|summary/i;
const LONG_SOURCE = 400;
let unfolded = false;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

function title(name) {
  const words = name.replace(/[_.]+/g, " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

// Control characters are shown as their pictures, and those that reverse text as their numbers.
function visible(text) {
  return text
    .replace(/\r\n?/g, "\n")
    .replace(/[\0-\x08\x0b-\x1f]/g, (found) => String.fromCharCode(0x2400 + found.charCodeAt(0)))
    .replace(/[\u202d\u202e]/g, (found) => `\\u${found.charCodeAt(0).toString(16)}`);
}

// Where the browser can, a number keeps the digits that it was written with.
function parsed(json) {
  return JSON.parse(json, (_, value, context) =>
    typeof value === "number" && context && String(value) !== context.source ? JSON.rawJSON(context.source) : value);
}

// Markdown's code, headings and bold are styled, but keep their marks: every character that was judged is shown.
function prose(text) {
  if (!text.trim()) return element("p", "muted", "(empty)");
  const made = element("p", "text");
  visible(text).split(/(^```[^]*?^```|^#{1,6} .*|\*\*[^*\n]+\*\*)/m).forEach((piece, at) => {
    made.append(at % 2 ? element("span", piece[0] === "`" ? "code" : "strong", piece) : piece);
  });
  return made;
}

const flat = (value) => (typeof value === "string" ? value : JSON.stringify(value) ?? "");

function drawValue(value) {
  if (value === null || value === undefined) return prose("");
  if (typeof value === "string") return prose(value);
  if (Array.isArray(value) && value.length) return element("ol", "", ...value.map((item) => element("li", "", drawValue(item))));
  return element("pre", "", visible(JSON.stringify(value, null, 2)));
}

// A tool's arguments and results are often JSON in a string.
function drawData(value) {
  try {
    if (typeof value === "string" && /^\s*[[{]/.test(value)) value = parsed(value);
  } catch { /* It only starts like JSON. */ }
  return element("pre", "", visible(typeof value === "string" ? value || "(empty)" : JSON.stringify(value ?? null, null, 2)));
}

function fold(heading, value, draw) {
  const start = element("span", "", visible(flat(value).slice(0, 200)));
  const details = element("details", "fold", element("summary", "", element("b", "", heading), start));
  details.addEventListener("toggle", () => details.append(draw(value)), { once: true });
  details.open = unfolded;
  return details;
}

// A `speaker` entry names whoever says the next.
function drawTurn([speaker, said], at, turns) {
  const named = turns[at - 1]?.[0] === "speaker" && ` (${flat(turns[at - 1][1])})`;
  if (speaker === "speaker" && Object.hasOwn(SPEAKERS, turns[at + 1]?.[0])) return null;
  if (Object.hasOwn(SPEAKERS, speaker)) {
    return element("div", `turn ${speaker}`, element("div", "speaker", SPEAKERS[speaker], named), drawValue(said));
  }
  if (speaker === "tool_call") return fold(`Calls ${said?.name || "a tool"}`, said?.args, drawData);
  if (speaker === "tool_return") return fold(`Result of ${said?.name || "the tool"}`, said?.content, drawData);
  return fold(Object.hasOwn(FOLDED, speaker) ? FOLDED[speaker] : title(speaker), said, drawValue);
}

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
