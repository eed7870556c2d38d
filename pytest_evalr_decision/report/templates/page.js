// The list of judgements. Users' text reaches the page only as text nodes.
"use strict";

const PAGE = 50;
const LONG_TEXT = 700;
const UNPRINTABLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]/gu;

const byId = (id) => document.getElementById(id);
const [search, statusFilter, judgeFilter, list, more] = ["search", "status", "judge", "list", "more"].map(byId);
const data = JSON.parse(byId("data").textContent);
const rows = data.rows.map(([judge, status, labelled, tests, pieces, calls, checks]) => ({
  judge, status, labelled, tests, pieces,
  calls: calls.map(([source, model, fallback, cause, answers]) => ({
    source, model, fallback, cause,
    answers: answers.map(([name, value, confidence, bar, probabilities]) => (
      { name, value, confidence, bar, probabilities }
    )),
  })),
  checks: checks.map(([by, caseId, fields]) => ({
    by, caseId,
    fields: fields.map(([name, expected, actual, chance, bar, outcome]) => (
      { name, expected, actual, chance, bar, outcome }
    )),
  })),
}));
const judges = data.judges.map(([name, questions]) => ({ name, questions: new Map(questions) }));
let matches = [];

function printable(text) {
  return text.replaceAll("\r\n", "\n").replace(UNPRINTABLE, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });
}

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean).map((child) => (typeof child === "string" ? printable(child) : child)));
  return node;
}

// As Python prints it, like the rest of the report.
function shown(value) {
  if (Array.isArray(value)) return value.map(shown).join(", ") || "(none)";
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "number") return String(Number(value.toPrecision(6)));
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

// Two digits, or as many as tell it from its bar.
function probability(value, bar = null) {
  const digits = [2, 3, 4, 5, 6].find((count) => bar === null || value.toFixed(count) !== bar.toFixed(count));
  return value.toFixed(digits ?? 2);
}

function threshold(bar) {
  return Number(bar.toFixed(2)) === bar ? bar.toFixed(2) : shown(bar);
}

function distribution(probabilities) {
  const likely = probabilities.filter(([, share], index) => index < 2 || share >= 0.005);
  return element("div", "distribution", ...likely.flatMap(([value, share]) => {
    const fill = element("i");
    fill.style.width = `${100 * share}%`;
    return [element("span", "meter", fill), element("span", "", probability(share)), element("span", "", shown(value))];
  }));
}

function checkLine(by, { expected, actual, chance, bar, outcome }) {
  const labelled = by === "label";
  const odds = chance === null ? "" : ` (${probability(chance, bar)}${bar === null ? "" : `, bar ${threshold(bar)}`})`;
  const word = labelled ? { passed: "agrees", wrong: "disagrees", unsure: "abstains" }[outcome] : outcome;
  const text = labelled
    ? `labelled ${expected}, judged ${actual}${odds}`
    : `expected ${expected}${odds}, judged ${actual}`;
  return element("p", "check", element("span", `mark ${outcome}`, word), ` ${text}`);
}

// Keeps the first of nodes that read the same, such as one label checked by two gates.
function distinct(nodes) {
  return [...new Map(nodes.map((node) => [node.textContent, node])).values()];
}

function fieldBlock(row, name) {
  const question = judges[row.judge].questions.get(name);
  const lines = row.checks.flatMap(({ by, fields }) => (
    fields.filter((field) => field.name === name).map((field) => checkLine(by, field))
  ));
  const answers = [];
  for (const { fallback, answers: given } of row.calls) {
    for (const { value, confidence, bar, probabilities } of given.filter((answer) => answer.name === name)) {
      if (fallback || !lines.length) {
        const unsure = confidence !== null && bar !== null && confidence < bar;
        const odds = confidence === null ? "" : ` (${probability(confidence, bar)}${unsure ? ", unsure" : ""})`;
        answers.push(element("p", "check", `${fallback ? "the fallback judged" : "judged"} ${shown(value)}${odds}`));
      }
      if (probabilities.length) answers.push(distribution(probabilities));
    }
  }
  const heading = element("p", "", element("code", "name", name), question && element("span", "muted", ` ${question}`));
  return element("div", "answer", heading, ...distinct(lines), ...distinct(answers));
}

// The pieces are headings and values in turn.
function textBlock(pieces) {
  if (pieces === null) return element("div", "muted", "The text was not kept.");
  const text = pieces.join("");
  const heading = (piece) => piece && element("b", "", piece.replace(/^(\s*)## /, "$1"));
  const body = element("div", "text", ...pieces.map((piece, index) => (index % 2 ? piece : heading(piece))));
  if (!text) body.append("(empty)");
  if (text.length <= LONG_TEXT && text.split("\n").length <= 12) return body;
  body.classList.add("long");
  body.tabIndex = 0;
  return body;
}

function card(row) {
  const cases = new Set(row.checks.map(({ by, caseId: name }) => name && (by === "case" ? `case ${name}` : name)));
  const tests = row.tests.length > 3 ? [...row.tests.slice(0, 3), `${row.tests.length - 3} more tests`] : row.tests;
  // A model's first call has the source that paid for it. Any later one read the same answer under other thresholds.
  const origins = row.calls
    .filter(({ model }, index) => model && row.calls.findIndex((call) => call.model === model) === index)
    .map(({ source, model }) => `${source} from ${model}`);
  const names = new Set([
    ...row.checks.flatMap((check) => check.fields.filter((field) => field.outcome !== "passed").map((field) => field.name)),
    ...row.calls.flatMap((call) => call.answers.map((answer) => answer.name)),
    ...row.checks.flatMap((check) => check.fields.map((field) => field.name)),
  ]);
  const causes = row.calls.filter((call) => call.cause).map((call) => element("p", "lines", call.cause));
  const origin = [judges.length > 1 && judges[row.judge].name, ...origins].filter(Boolean).join(" · ");
  const item = element("li", "card judgement",
    element("div", "head",
      element("span", `badge ${row.status}`, row.status),
      element("code", "", [...cases, ...tests].filter(Boolean).join(" · ") || (row.labelled && "a labelled row")),
      element("span", "muted origin", origin),
    ),
    textBlock(row.pieces),
    element("div", "", ...causes, ...[...names].map((name) => fieldBlock(row, name))),
  );
  item.tabIndex = -1;
  return item;
}

function searchable(row) {
  row.words ??= [
    judges[row.judge].name, row.pieces?.join(""), ...row.tests,
    ...row.calls.flatMap((call) => [call.cause, ...call.answers.flatMap((answer) => [answer.name, shown(answer.value)])]),
    ...row.checks.flatMap((check) => [check.caseId, ...check.fields.flatMap((field) => [field.name, field.expected, field.actual])]),
  ].join("\n").toLowerCase();
  return row.words;
}

function showMore() {
  const cards = matches.slice(list.children.length, list.children.length + PAGE).map(card);
  list.append(...cards);
  const [listed, found, all] = [list.children.length, matches.length, rows.length].map((n) => n.toLocaleString("en"));
  const total = matches.length === rows.length ? all : `${found} of ${all}`;
  more.hidden = list.children.length >= matches.length;
  byId("count").textContent = `${total} judgement${rows.length === 1 ? "" : "s"}`
    + (more.hidden ? "" : `, the first ${listed} shown`)
    + (statusFilter.value ? `. ${statusFilter.selectedOptions[0].title}` : "");
  return cards[0];
}

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  matches = rows.filter((row) => (
    (!statusFilter.value || row.status === statusFilter.value)
    && (!judgeFilter.value || row.judge === Number(judgeFilter.value))
    && words.every((word) => searchable(row).includes(word))
  ));
  list.replaceChildren();
  showMore();
}

for (const control of [search, statusFilter, judgeFilter]) control.addEventListener("input", filter);
more.addEventListener("click", () => showMore().focus());
// A browser restores the controls of a page that it returns to after the script has run.
window.addEventListener("pageshow", () => (search.value || statusFilter.value || judgeFilter.value) && filter());
filter();
