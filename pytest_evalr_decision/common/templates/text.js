// Text and conversations, drawn to be read, for the labelling page and the report.
// Users' text only ever goes into text nodes.
"use strict";

const SPEAKERS = { user: "User", assistant: "Assistant" };
const FOLDED = { system: "System prompt", thinking: "Thinking", summary: "Summary", retry: "Retry" };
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
  made.dir = "auto";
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
