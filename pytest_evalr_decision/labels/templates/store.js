// What a person has typed, kept in the browser, and the file that is saved from it.

const $ = (id) => document.getElementById(id);
const form = JSON.parse($("form").textContent);
// Each holds the queue's line of JSON, which is parsed only when it is shown or saved.
const rows = new Map([...document.querySelectorAll("script[data-id]")].map((row) => [row.dataset.id, row]));
const ids = [...rows.keys()];

// Chromium gives a page that asks for localStorage before the browser's main process has heard of that page an empty one,
// which keeps nothing and says nothing. Making an object URL waits for that process.
URL.revokeObjectURL(URL.createObjectURL(new Blob()));

// Answers go in localStorage, which is written at once. There is a key for each output, so two tabs cannot undo each
// other. The outputs themselves are too large for it, and go in IndexedDB in case a newer queue no longer has them.
const PREFIX = `evalr/${form.key}/`;
const entries = new Map();
const lines = new Map();
let forgetful = false;

function warnForgetful() {
  forgetful = true;
  $("alert").hidden = false;
  $("alert").textContent = "This browser cannot keep all your answers. Save them before you close or reload the page.";
}

function kept(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

function keep(key, value) {
  try {
    if (value === null) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(value));
  } catch {
    warnForgetful();
  }
}

const setting = (name) => kept(`evalr#${form.key}/${form.project}/${name}`);
const setSetting = (name, value) => keep(`evalr#${form.key}/${form.project}/${name}`, value);

const finished = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

const database = (async () => {
  const opening = indexedDB.open("evalr");
  opening.onupgradeneeded = () => opening.result.createObjectStore("lines");
  return finished(opening);
})();
database.catch(warnForgetful);

function inDatabase(mode, ask) {
  return database.then((open) => finished(ask(open.transaction("lines", mode).objectStore("lines")))).catch(warnForgetful);
}

function queuedLine(id) {
  return rows.get(id)?.textContent.split("\n")[0];
}

function keepLine(id, line) {
  lines.set(id, line);
  inDatabase("readwrite", (store) => store.put(line, PREFIX + id));
}

function readEntry(key) {
  if (!key?.startsWith(PREFIX)) return;
  const entry = kept(key);
  if (entry) entries.set(key.slice(PREFIX.length), entry);
  else entries.delete(key.slice(PREFIX.length));
}

function readEntries() {
  try {
    Object.keys(localStorage).forEach(readEntry);
  } catch {
    warnForgetful();
  }
  // A tab that was closed at once may have kept an answer, but not yet its output.
  inDatabase("readonly", (store) => store.getAllKeys()).then((keys) => {
    const stored = new Set(keys);
    for (const id of entries.keys()) if (rows.has(id) && !stored.has(PREFIX + id)) keepLine(id, queuedLine(id));
  });
}

function entryOf(id) {
  return entries.get(id) ?? { answers: {}, note: "" };
}

function change(id, changes, line = queuedLine(id)) {
  const entry = { ...entryOf(id), ...changes, project: form.project };
  entries.set(id, entry);
  keep(PREFIX + id, entry);
  setSetting("unsaved", true);
  if (!lines.has(id)) keepLine(id, line);
}

function fits(field, value) {
  const isOption = (item) => field.options.some((option) => option.value === item);
  if (field.kind === "options") return Array.isArray(value) && value.every(isOption);
  if (field.kind !== "number") return isOption(value);
  const inRange = value >= (field.lower ?? -Infinity) && value <= (field.upper ?? Infinity);
  return Number.isFinite(value) && inRange && (!field.whole || Number.isInteger(value));
}

// An answer from an older queue may be one that the question no longer offers.
function answerOf(id, field) {
  const value = entries.get(id)?.answers[field.column];
  return fits(field, value) ? value : undefined;
}

function setAnswer(id, field, value) {
  change(id, { answers: { ...entryOf(id).answers, [field.column]: value } });
}

const isDone = (id) => form.fields.every((field) => answerOf(id, field) !== undefined);

// The queue's outputs that have anything typed, then those from this project's earlier queues.
function idsToSave() {
  const earlier = [...entries.keys()].filter((id) => !rows.has(id) && entries.get(id).project === form.project).sort();
  return [...ids, ...earlier].filter((id) => {
    const entry = entries.get(id);
    return entry && (entry.note || Object.values(entry.answers).some((value) => value !== undefined));
  });
}

// An object's members as they are written. JSON.parse would round long numbers and reorder keys, and so change the input.
function members(line) {
  const found = new Map();
  let depth = 0, name = null, start = 0;
  for (const { 0: token, index } of line.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{},:]/g)) {
    if (depth === 1 && name === null && token[0] === '"') name = JSON.parse(token);
    else if (depth === 1 && token === ":") start = index + 1;
    else if (depth === 1 && name !== null && ",}".includes(token)) {
      found.set(name, line.slice(start, index).trim());
      name = null;
    }
    depth += "[{".includes(token) - "]}".includes(token);
  }
  return found;
}

async function savedLine(id) {
  const line = queuedLine(id) ?? lines.get(id) ?? (await inDatabase("readonly", (store) => store.get(PREFIX + id)));
  if (!line) return "";
  const row = members(line), entry = entryOf(id);
  for (const [column, value] of Object.entries(entry.answers)) row.set(column, JSON.stringify(value ?? null));
  if (rows.has(id)) for (const field of form.fields) row.set(field.column, JSON.stringify(answerOf(id, field) ?? null));
  if (entry.note) row.set(form.note, JSON.stringify(entry.note));
  return `{${[...row].map(([name, value]) => `${JSON.stringify(name)}: ${value}`).join(", ")}}\n`;
}

async function saveFile() {
  const saved = (await Promise.all(idsToSave().map(savedLine))).filter(Boolean);
  if (!saved.length) return "There is nothing to save yet.";
  // Two people's files must not have one name, even if neither gave their own.
  if (!setting("tag")) setSetting("tag", Math.random().toString(36).slice(2, 6));
  const person = (setting("name") ?? "").toLowerCase().match(/[\p{L}\p{N}]+/gu)?.join("-") ?? setting("tag");
  const link = document.createElement("a");
  link.download = [form.file, person, "jsonl"].filter(Boolean).join(".");
  link.href = URL.createObjectURL(new Blob(saved, { type: "application/jsonl" }));
  link.click();
  setSetting("unsaved", null);
  return `Saved ${counted(saved.length, "output")} as ${link.download}.`;
}

function rowOfFile(line, number) {
  let row;
  try {
    row = JSON.parse(line);
  } catch {
    row = null;
  }
  const has = (column) => row !== null && typeof row === "object" && Object.hasOwn(row, column);
  if (has(form.id) && form.inputs.some((input) => has(input.column)) && form.fields.some((field) => has(field.column))) return row;
  throw new Error(`Line ${number} is not from a file saved for these questions, so nothing was opened.`);
}

// Adds a saved file's answers to those in this browser. Where the two differ, what was typed here stays.
function openFile(text) {
  const found = text.split(/\r?\n/).flatMap((line, at) => (line.trim() ? [[line, rowOfFile(line, at + 1)]] : []));
  let differing = 0;
  for (const [line, row] of found) {
    const id = String(row[form.id]), { answers: own, note } = entryOf(id), answers = { ...own };
    for (const field of form.fields) {
      const theirs = row[field.column] ?? undefined, ours = answerOf(id, field);
      if (theirs === undefined) continue;
      if (ours === undefined) answers[field.column] = theirs;
      else differing += JSON.stringify(ours) !== JSON.stringify(theirs);
    }
    const added = String(row[form.note] ?? "");
    change(id, { answers, note: note.includes(added) ? note : added.includes(note) ? added : `${added}\n${note}` }, line);
  }
  const rest = differing ? ` It differs in ${counted(differing, "answer")}; those given here were kept.` : "";
  return `Opened ${counted(found.length, "output")}.${rest}`;
}

function forgetAll() {
  for (const id of idsToSave()) {
    entries.delete(id);
    lines.delete(id);
    keep(PREFIX + id, null);
    inDatabase("readwrite", (store) => store.delete(PREFIX + id));
  }
  setSetting("name", null);
  setSetting("tag", null);
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
