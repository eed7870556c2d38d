// Moving through the queue, by keyboard or by touch.

let at = 0; // The output on screen. One past the last is the closing screen.
let active = 0; // Its question that the keys answer.
let toastTimer;

const questions = form.fields.map((field, number) =>
  new Question(field, form.fields.length > 1 && `Question ${number + 1} of ${form.fields.length}`, {
    answer(value) {
      setAnswer(ids[at], field, value);
      refresh();
    },
    next: nextQuestion,
    activate: () => ask(number),
  }));

function toast(text, seconds = 6) {
  $("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").textContent = ""), seconds * 1000);
}

// The first output from there on that lacks an answer, or else the closing screen.
function unfinished(from) {
  while (from < ids.length && isDone(ids[from])) from += 1;
  return from;
}

function go(place, question) {
  at = Math.max(0, Math.min(place, ids.length));
  const id = ids[at];
  setSetting("at", id ?? null);
  $("work").hidden = !id;
  $("end").hidden = Boolean(id);
  if (id) {
    $("output").replaceChildren(...drawOutput(id));
    $("note").value = entryOf(id).note;
  }
  scrollTo(0, 0);
  ask(question ?? Math.max(0, form.fields.findIndex((field) => answerOf(id, field) === undefined)));
}

function ask(number) {
  active = number;
  refresh(true);
  if (at < ids.length) {
    const { offsetTop, offsetHeight } = questions[active].node, list = $("questions");
    list.scrollTop = Math.min(offsetTop, offsetTop + offsetHeight - list.clientHeight);
  }
  takeFocus();
}

// A phone's keyboard would cover the output, so there a box waits to be tapped.
function takeFocus() {
  const box = at < ids.length && matchMedia("(pointer: coarse)").matches === false && questions[active].input;
  (box || $(at < ids.length ? "output" : "end")).focus({ preventScroll: true });
  if (box) box.select();
}

function nextQuestion() {
  if (active + 1 < questions.length) return ask(active + 1);
  const given = form.fields.map((field) => answerText(field, answerOf(ids[at], field)) || "no answer");
  toast(`Output ${at + 1}: ${given.join(" · ")}`, 2.5);
  go(unfinished(at + 1));
}

function previousQuestion() {
  if (at < ids.length && active > 0) ask(active - 1);
  else if (at > 0) go(at - 1, questions.length - 1);
}

function refresh(afresh) {
  const done = ids.filter(isDone).length, total = ids.length.toLocaleString("en"), id = ids[at];
  $("count").textContent = `${done.toLocaleString("en")} of ${total} labelled`;
  Object.assign($("progress"), { max: ids.length || 1, value: done });
  $("save").classList.toggle("main", Boolean(setting("unsaved")));
  if (!id) return showEnd(ids.length - done);
  questions.forEach((question, number) => question.show(answerOf(id, question.field), number === active, afresh));
  $("place").textContent = `Output ${(at + 1).toLocaleString("en")} of ${total}`;
  $("back").disabled = at === 0 && active === 0;
  $("skip").firstChild.textContent = isDone(id) ? "Next" : "Skip";
}

function showEnd(left) {
  const earlier = idsToSave().filter((id) => !rows.has(id)).length;
  $("end").querySelector("h2").textContent = left ? "That was the last one" : ids.length ? "All labelled. Thank you!" : "Nothing to label";
  $("end").querySelector("p").textContent = [
    left && `${counted(left, "output")} still ${left === 1 ? "lacks" : "lack"} an answer, which is fine if you cannot tell.`,
    "Save your labels, and send the file to whoever gave you this page.",
    earlier && `It will also hold the ${counted(earlier, "output")} that you labelled before.`,
  ].filter(Boolean).join(" ");
  $("end-rest").hidden = !left;
  $("end-back").hidden = !ids.length;
}

async function save() {
  toast(await saveFile());
  refresh();
}

// By the key's place where its letter is of another alphabet, or its digit needs Shift.
function keyOf(event) {
  const placed = /^(?:Key|Digit)(.)$/.exec(event.code)?.[1].toLowerCase();
  if (event.key.length > 1) return event.key;
  const byPlace = /\d/.test(placed ?? "") ? !event.shiftKey : /[^\0-\x7f]/.test(event.key);
  return (byPlace && placed) || event.key.toLowerCase();
}

const ANYWHERE = {
  ArrowLeft: () => go(at - 1),
  Backspace: previousQuestion,
  "?"() {
    $("guide").showModal();
    $("close").focus();
  },
};
const AT_THE_END = { Enter: save, r: () => go(unfinished(0)) };
const clearAnswer = () => {
  setAnswer(ids[at], form.fields[active], undefined);
  ask(active);
};
const LABELLING = {
  ArrowRight: () => go(at + 1),
  s: () => go(at + 1),
  b: ANYWHERE.ArrowLeft,
  Enter: () => questions[active].enter(),
  Delete: clearAnswer,
  x: clearAnswer,
  "/": () => $("note").focus(),
  t: toggleFolds,
};

// What the key does, or nothing if it is the browser's or a text box's.
function actionFor(event, key) {
  const { target } = event, question = questions[active];
  if (event.ctrlKey || event.metaKey) return event.altKey || event.shiftKey ? null : { s: save, o: () => $("file").click() }[key];
  if (event.altKey || event.isComposing || $("guide").open) return null;
  if (target === $("note")) return key === "Escape" || (key === "Enter" && !event.shiftKey) ? takeFocus : null;
  if (key === "Enter" && target.matches("button, summary")) return null;
  if (at === ids.length) return AT_THE_END[key] ?? ANYWHERE[key];
  if (target !== question.input) return question.keys.includes(key) ? () => question.press(key) : LABELLING[key] ?? ANYWHERE[key];
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  if (step) return question.matches ? () => question.mark(question.marked + step) : () => scrollBy(0, 60 * step);
  if (key === " " && !(question.matches && target.value)) return () => scrollBy(0, (event.shiftKey ? -0.8 : 0.8) * innerHeight);
  const untouched = target.selectionEnd - target.selectionStart === target.value.length;
  const isCommand = question.matches ? !/^[a-z]$/.test(key) && (untouched || key === "Enter") : key.length === 1 || untouched || key === "Enter";
  const edits = target.value && ["Backspace", "Delete"].includes(key);
  return isCommand && !edits ? LABELLING[key] ?? ANYWHERE[key] : null;
}

addEventListener("keydown", (event) => {
  const key = event.key ? keyOf(event) : "", action = actionFor(event, key);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("Arrow")) action(); // A key that is held down must not label outputs unread.
});

// After a click, Enter and Space should do what they did before it, and not press that button again.
addEventListener("click", (event) => {
  if (event.detail && event.target.closest("button, summary") && !$("guide").open) takeFocus();
});
addEventListener("storage", (event) => {
  readEntry(event.key);
  if (at < ids.length && event.key === PREFIX + ids[at]) $("note").value = entryOf(ids[at]).note;
  refresh(event.key === PREFIX + ids[at]);
});
addEventListener("beforeunload", (event) => forgetful && idsToSave().length && event.preventDefault());

$("back").onclick = $("end-back").onclick = () => (matchMedia("(max-width: 860px)").matches ? previousQuestion() : go(at - 1));
$("skip").onclick = () => go(at + 1);
$("end-rest").onclick = AT_THE_END.r;
$("save").onclick = $("end-save").onclick = save;
$("help").onclick = ANYWHERE["?"];
$("close").onclick = () => $("guide").close();
$("guide").onclose = takeFocus;
$("open").onclick = $("open-too").onclick = () => $("file").click();
$("name").oninput = () => setSetting("name", $("name").value);
$("name").onkeydown = (event) => event.key === "Enter" && setTimeout($("close").onclick);
$("note").oninput = () => {
  change(ids[at], { note: $("note").value });
  refresh();
};
$("file").onchange = async () => {
  const [file] = $("file").files;
  $("guide").close();
  try {
    toast(openFile(await file.text()), 10);
    go(unfinished(0));
  } catch (error) {
    toast(error.message, 10);
  }
  $("file").value = "";
};
$("clear").onclick = async () => {
  await save();
  if (!confirm("Remove every answer from this browser? Check first that the file was saved.")) return;
  forgetAll();
  $("name").value = "";
  $("guide").close();
  go(0);
};

document.title = $("title").textContent = `Labelling: ${form.title}`;
$("name").value = setting("name") ?? "";
const background = [form.about, form.instructions].filter(Boolean);
if (background.length) {
  const summary = element("summary", "", background.length > 1 ? "What to judge, and the background" : background[0].slice(0, 200));
  $("questions").append(element("details", "background muted", summary, ...background.map(prose)));
}
$("questions").append(...questions.map((question) => question.node));
readEntries();
// The same queue goes on where it was left. A newer one may have outputs before that place, and starts with them.
go(setting("queue") === form.queue && rows.has(setting("at")) ? ids.indexOf(setting("at")) : unfinished(0));
setSetting("queue", form.queue);
