// The list of judgements: its rows, its filters, and their address.

const PAGE = 50;

const byId = (id) => document.getElementById(id);
const [section, list, more, only] = ["judgements", "list", "more", "only"].map(byId);
const controls = { q: byId("search"), status: byId("status"), judge: byId("judge") };
const data = JSON.parse(byId("rows").textContent);
const xfailed = new Set(data.xfailed);
const setups = new Map(data.setups.flatMap(([judge, version, fields]) => {
  const questions = new Map(fields);
  return [[`${judge}\n${version}`, questions], [`${judge}\nnull`, questions]];
}));
const rows = data.rows.map(rowOf);
let filters = {}, patterns = [], matches = [];

// page_rows.py writes these.
function rowOf([key, kind, tests, labelled, conversation, calls, checks]) {
  const [judge, version, status, ...statuses] = data.shared[kind];
  const cases = checks.filter(([by, name]) => name !== null && (by === "case" || !labelled.length));
  return {
    key, judge, status, statuses, conversation,
    tests: data.shared[tests],
    questions: setups.get(`${judge}\n${version}`) ?? new Map(),
    places: [...new Set([
      ...labelled.map(([place, id]) => (id ? `${place} (${id})` : place)),
      ...cases.map(([by, name]) => (by === "case" ? `case ${name}` : name)),
    ])],
    calls: calls.map(([call, answers]) => {
      const [source, model, fallback, cause] = data.shared[call];
      const named = answers.map((answer) => {
        const [name, value, confidence, threshold, probabilities] = Array.isArray(answer) ? answer : data.shared[answer];
        return { name, value, confidence, threshold, probabilities };
      });
      return { source, model, fallback, cause, answers: named };
    }),
    findings: checks.flatMap(([, , lines]) => lines.map((line) => {
      const [name, status, text] = data.shared[line];
      return { name, status, text };
    })),
  };
}

// page_texts.py writes these. A piece is text, or sentences that are each new or the number of an earlier one.
async function readTexts() {
  const { plain: texts = [], packed = [], shortened = [], whole } = JSON.parse(byId("texts").textContent);
  const sentences = [];
  const sentence = (each) => (typeof each === "number" ? sentences[each] : (sentences.push(each), each));
  const joined = (piece) => (typeof piece === "string" ? piece : piece.map(sentence).join(""));
  for (const block of packed) {
    const binary = atob(block), bytes = new Uint8Array(binary.length);
    for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    for (const text of await new Response(stream).json()) texts.push(text && text.map(joined));
  }
  rows.forEach((row, at) => { row.text = texts[at]; });
  for (const at of shortened) rows[at].wholeText = whole;
}

// pytest prints a test after FAILED, before its message, and with its path from where pytest was run.
function patternsOf(query) {
  const test = query.trim().replace(/^(FAILED|ERROR|XFAIL)\s+/, "").match(/([^\s/\\]+::[^\s[]+(\[.*?\](?=\s+- |$))?)(\s+- .*)?$/);
  return (test ? [test[1]] : query.split(/\s+/)).filter(Boolean).map((word) => (
    new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + (/:\d+$/.test(word) ? "(?!\\d)" : ""), "i")
  ));
}

function mentions(row, pattern) {
  row.words ??= [
    row.judge, ...row.tests, ...row.places, ...[...row.questions].flat(), ...row.findings.map(({ text }) => text),
    ...row.calls.flatMap((call) => [call.cause, ...call.answers.map((answer) => shown(answer.value))]),
  ].join("\n");
  return pattern.test(row.words) || row.text?.some((piece) => pattern.test(piece));
}

function showMore() {
  const cards = matches.slice(list.children.length, list.children.length + PAGE).map((row) => card(row, patterns));
  list.append(...cards);
  more.hidden = list.children.length >= matches.length;
  const partly = filters.q && rows.find((row) => row.wholeText);
  byId("count").replaceChildren(node("span", "",
    matches.length < rows.length && `${matches.length.toLocaleString("en")} of `, counted(rows.length, "judgement"),
    !more.hidden && `, the first ${list.children.length.toLocaleString("en")} shown`, ". ",
    controls.status.selectedOptions[0]?.title, " ",
    partly && link(partly.wholeText + address(filters), "Some texts are shortened here: search them whole."),
  ));
  return cards[0];
}

function filter(wanted) {
  filters = wanted;
  patterns = patternsOf(filters.q ?? "");
  const { status, judge, test, judgement } = filters;
  matches = rows.filter((row) => (
    (!status || row.statuses.includes(status)) && (!judge || row.judge === judge)
    && (!test || row.tests.includes(test)) && (!judgement || row.key === judgement)
    && patterns.every((pattern) => mentions(row, pattern))
  ));
  only.hidden = !test && !judgement;
  only.textContent = visible(test || "One judgement");
  list.replaceChildren();
  showMore();
}

function change(changes) {
  filter({ ...filters, ...changes });
  history.replaceState(null, "", Object.values(filters).some(Boolean) ? address(filters) : "#judgements");
  if (section.getBoundingClientRect().top < 0) section.scrollIntoView();
}

function followAddress() {
  const isFilter = location.hash.includes("=");
  const wanted = isFilter ? Object.fromEntries(new URLSearchParams(location.hash.slice(1))) : {};
  for (const [name, control] of Object.entries(controls)) control.value = wanted[name] ?? "";
  filter(wanted);
  if (isFilter) section.scrollIntoView();
}

readTexts().then(() => {
  for (const [name, control] of Object.entries(controls)) {
    // A search is of every judgement, not only of the one that a link led to.
    control.addEventListener("input", () => change({ [name]: control.value, judgement: "", ...(name === "q" && { test: "" }) }));
  }
  only.addEventListener("click", () => change({ test: "", judgement: "" }));
  more.addEventListener("click", () => showMore().focus());
  addEventListener("hashchange", followAddress);
  // A link to where the page already is fires no event.
  addEventListener("click", ({ target }) => target.closest("a")?.href === location.href && followAddress());
  followAddress();
});
