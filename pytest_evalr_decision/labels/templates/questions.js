// The question of each field. It is built once, and shows the answer of whichever output is on screen.

const MOST_KEYS = 10;

// A small whole number is its own key. Past ten options there are no keys, and one types to find the option.
function keysOf({ kind, options }) {
  if (kind === "yes_no") return options.map((option) => (option.value ? "y" : "n"));
  if (options.length > MOST_KEYS) return [];
  const isDigit = (option) => typeof option.value === "number" && /^\d$/.test(option.value);
  if (options.every((option) => isDigit(option) || option.value === 10) && !options.some((option) => option.value === 0)) {
    return options.map((option) => String(option.value % 10));
  }
  return options.map((option, at) => String(options.every(isDigit) ? option.value : (at + 1) % 10));
}

function answerText(field, value) {
  if (value === undefined) return "";
  if (field.kind === "number") return String(value);
  const chosen = field.options.filter((option) => [value].flat().includes(option.value));
  return chosen.map((option) => option.label).join(", ") || "None";
}

function rangeText({ lower, upper, whole }) {
  const range = lower === null ? (upper === null ? "" : ` up to ${upper}`) : ` from ${lower}${upper === null ? "" : ` to ${upper}`}`;
  return `A ${whole ? "whole " : ""}number${range}`;
}

class Question {
  // `page` has `answer(value)`, `next()` and `activate()`, for this question of the output on screen.
  constructor(field, step, page) {
    Object.assign(this, { field, page, keys: keysOf(field), several: field.kind === "options", marked: 0 });
    this.given = element("span", "given");
    const heading = element("button", "heading", element("span", "", field.question || `${title(field.name)}?`), this.given);
    heading.onclick = page.activate;
    this.node = element("section", "question", element("h3", "", heading));
    if (step) this.node.firstChild.dataset.step = step;
    this.node.append(...field.context.map((text) => element("p", "muted", text)));
    this.buttons = field.options.map((option, at) => this.optionButton(option, this.keys[at]));
    const done = element("button", "", (this.doneText = element("span", "", "Next")), " ", element("kbd", "", "Enter"));
    done.onclick = () => this.finish();
    if (field.kind === "number") {
      this.input = this.textBox(rangeText(field), () => this.typed());
      this.input.inputMode = field.lower >= 0 && field.lower !== null ? "decimal" : "text";
      this.node.append(element("div", "entry", this.input, done), (this.problem = element("p", "problem")));
      this.problem.role = "alert";
      return;
    }
    if (!this.keys.length) this.node.append(element("div", "entry", (this.input = this.textBox("Type to find one", () => this.narrow()))));
    const short = field.options.every((option) => !option.meaning && option.label.length <= 8) && !this.several;
    this.node.append(element("div", `options ${this.input ? "many" : short ? "short" : ""}`, ...this.buttons));
    if (this.several) this.node.append(element("div", "entry", done));
  }

  optionButton(option, key) {
    const label = element("span", key === option.label && option.meaning && "level", option.label);
    const words = element("span", "", label, option.meaning && element("small", "", option.meaning));
    const button = element("button", "", key && key !== option.label && element("kbd", "", key.toUpperCase()), words);
    button.onclick = () => this.choose(option.value);
    return button;
  }

  textBox(placeholder, oninput) {
    const ariaLabel = `${this.field.question ?? this.field.name} ${placeholder}`;
    return Object.assign(element("input"), { placeholder, oninput, ariaLabel, autocomplete: "off", spellcheck: false });
  }

  // Shows the answer. `afresh` also resets what was being typed.
  show(value, active, afresh) {
    this.value = value;
    this.node.classList.toggle("active", active);
    this.given.textContent = answerText(this.field, value);
    this.buttons.forEach((button, at) => (button.ariaPressed = [value].flat().includes(this.field.options[at].value)));
    if (this.several) this.doneText.textContent = value?.length ? "That is all" : "None of these";
    if (!afresh || !this.input) return;
    this.input.value = this.problem ? value ?? "" : "";
    if (this.problem) this.problem.textContent = "";
    else this.narrow();
  }

  choose(value) {
    if (!this.several) {
      this.page.answer(value);
      return this.page.next();
    }
    const all = this.field.options.map((option) => option.value);
    const chosen = all.filter((each) => (each === value) !== Boolean(this.value?.includes(each)));
    this.page.answer(chosen.length ? chosen : undefined);
  }

  // Whether the key is one of the answers.
  press(key) {
    const at = this.keys.indexOf(key);
    if (at >= 0) this.choose(this.field.options[at].value);
    return at >= 0;
  }

  typed() {
    const text = this.input.value.trim().replace(/^(-?\d*),(\d{1,2})$/, "$1.$2");
    const number = /^-?(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : NaN;
    this.page.answer(fits(this.field, number) ? number : undefined);
    this.problem.textContent = "";
  }

  // Lists the options that have every word typed, and marks the one that Enter would choose.
  narrow() {
    const plain = (text) => text.toLowerCase().replace(/[_-]/g, " ").trim();
    const typed = plain(this.input.value), options = this.field.options;
    this.matches = [...options.keys()].filter((at) => {
      const text = plain(`${options[at].label} ${options[at].meaning ?? ""}`);
      return !(this.buttons[at].hidden = !typed.split(/\s+/).every((word) => text.includes(word)));
    });
    const first = (test) => this.matches.findIndex((at) => test(plain(options[at].label)));
    const best = [first((label) => label === typed), first((label) => label.startsWith(typed)), 0].find((at) => at >= 0);
    this.mark(typed ? best : -1);
  }

  mark(place) {
    this.marked = Math.max(-1, Math.min(place, this.matches.length - 1));
    this.buttons.forEach((button, at) => button.classList.toggle("first", at === this.matches[this.marked]));
    this.buttons[this.matches[this.marked]]?.scrollIntoView({ block: "nearest" });
  }

  enter() {
    if (this.matches && this.marked >= 0) {
      this.choose(this.field.options[this.matches[this.marked]].value);
      this.input.value = "";
      this.narrow();
    } else if (!(this.matches && this.input.value.trim())) this.finish();
  }

  finish() {
    if (this.problem && this.value === undefined && this.input.value.trim()) {
      this.problem.textContent = `${rangeText(this.field)} is needed.`;
      return;
    }
    if (this.several && this.value === undefined) this.page.answer([]);
    this.page.next();
  }
}
