// One judgement, as a card.

const LONG_TEXT = 1500;
const LAST_TURNS = 6;

// An element whose strings may be the users'.
function node(tag, className, ...children) {
  return element(tag, className, ...children.map((child) => (typeof child === "string" ? visible(child) : child)));
}

function link(href, ...children) {
  return Object.assign(node("a", "", ...children), { href });
}

const address = (filters) => `#${new URLSearchParams(Object.entries(filters).filter(([, value]) => value))}`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// As Python prints it, like the rest of the report.
function shown(value) {
  if (Array.isArray(value)) return value.map(shown).join(", ") || "(none)";
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "number") return String(Number(value.toPrecision(6)));
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

function distribution(probabilities) {
  const likely = probabilities.filter(([, share], index) => index < 2 || share >= 0.005);
  return node("div", "distribution", ...likely.flatMap(([value, share]) => {
    const fill = node("i");
    fill.style.width = `${100 * share}%`;
    return [node("span", "meter", fill), node("span", "", `P(${shown(value)}) = ${share.toFixed(2)}`)];
  }));
}

// Keeps one of nodes that read the same, such as one label checked by two gates.
function distinct(nodes) {
  return [...new Map(nodes.map((each) => [each.textContent, each])).values()];
}

function fieldBlock(row, name) {
  const lines = row.findings.filter((each) => each.name === name).map(({ status, text }) => (
    node("p", "check", node("span", `mark ${status}`, status === "abstains" ? "unsure" : status), ` ${text}`)
  ));
  const answers = [];
  // After a hand-off, the check is of the fallback's answer, and the probabilities under it are not.
  const handedOff = row.calls.some((call) => call.fallback);
  for (const { fallback, answers: given } of row.calls) {
    for (const { value, confidence, threshold, probabilities } of given.filter((answer) => answer.name === name)) {
      if (handedOff || !lines.length) {
        const unsure = confidence !== null && threshold !== null && confidence < threshold;
        const who = fallback ? "the fallback judged" : unsure ? "the judge is unsure; its best guess is" : "judged";
        answers.push(node("p", "check", `${who} ${shown(value)}`));
      }
      if (probabilities.length) answers.push(distribution(probabilities));
    }
  }
  const question = row.questions.get(name);
  const heading = node("p", "", node("code", "name", name), " ", question && node("bdi", "muted", question));
  return node("div", "answer", heading, ...distinct(lines), ...distinct(answers));
}

// A long text's start and end, with a button for the rest.
function drawEnds(text) {
  if (text.length <= LONG_TEXT) return [prose(text)];
  const [start, end] = [/^[^]{0,250}/u.exec(text)[0], text.slice(-750).replace(/^[\udc00-\udfff]/, "")];
  const button = node("button", "", `Show ${counted(text.length - start.length - end.length, "more character")}`);
  const [first, last] = [prose(start), prose(end)];
  button.addEventListener("click", () => {
    const whole = Object.assign(prose(text), { tabIndex: -1 });
    button.replaceWith(whole);
    first.remove();
    last.remove();
    whole.focus({ preventScroll: true });
  });
  return [first, button, last];
}

function drawConversation(parts) {
  const turns = parts.map(([speaker, said]) => {
    try {
      return [speaker, speaker.startsWith("tool_") ? parsed(said) : said];
    } catch {
      return ["tool", said];
    }
  });
  const draw = (some) => element("div", "turns", ...some.map(drawTurn));
  if (turns.length <= LAST_TURNS + 2) return draw(turns);
  const [earlier, last] = [turns.slice(0, -LAST_TURNS), draw(turns.slice(-LAST_TURNS))];
  last.prepend(fold(counted(earlier.length, "earlier turn"), "", () => draw(earlier)));
  return last;
}

function inputBlock({ text, conversation, wholeText, key }) {
  if (text === null) return node("div", "muted", "The text is not shown.");
  const parts = text.flatMap((heading, at) => (at % 2 ? [] : [[heading, text[at + 1]]]));
  const drawn = conversation
    ? [drawConversation(parts)]
    : parts.flatMap(([heading, value]) => [heading && node("p", "heading", heading), ...drawEnds(value)]);
  const rest = wholeText && node("p", "", "Shortened. ", link(wholeText + address({ judgement: key }), "The whole text"));
  return element("div", "input", ...drawn, rest);
}

// Where a search found its first word in a long text, since that may be folded away.
function foundLine(text, patterns) {
  if (!text || text.reduce((length, piece) => length + piece.length, 0) <= LONG_TEXT) return null;
  for (const pattern of patterns) {
    for (const piece of text) {
      const found = pattern.exec(piece);
      if (!found) continue;
      const [start, end] = [found.index, found.index + found[0].length];
      const around = [piece.slice(Math.max(start - 80, 0), start), node("mark", "", found[0]), piece.slice(end, end + 120)];
      return node("p", "found", "Found: … ", node("bdi", "", ...around), " …");
    }
  }
  return null;
}

function card(row, patterns) {
  const tests = row.tests.slice(0, 3).map((test) => (
    node("span", "", link(address({ test }), node("code", "", test)), xfailed.has(test) && node("span", "muted", " (xfail)"))
  ));
  const places = row.places.slice(0, 10).map((place) => node("code", "", place));
  const others = row.tests.length + row.places.length - tests.length - places.length;
  // A model's first call has the source that paid for it. Any later one read the same answer under other thresholds.
  const origins = row.calls
    .filter(({ model }, index) => model && row.calls.findIndex((call) => call.model === model) === index)
    .map(({ source, model }) => `${source} from ${model}`);
  const fields = new Set([
    ...row.findings.filter(({ status }) => !["passed", "agrees"].includes(status)),
    ...row.calls.flatMap((call) => call.answers),
    ...row.findings,
  ].map(({ name }) => name));
  const causes = row.calls.filter((call) => call.cause).map((call) => node("p", "lines", call.cause));
  const expected = row.tests.length && row.tests.every((test) => xfailed.has(test));
  const item = node("li", "card judgement",
    node("div", "head",
      node("span", `badge ${expected ? "" : row.status}`, data.names[row.status]),
      ...places, ...tests, others > 0 && node("span", "muted", `and ${others.toLocaleString("en")} more`),
      node("span", "muted origin", [row.judge, ...origins, ""].join(" · "), link(address({ judgement: row.key }), "Link")),
    ),
    foundLine(row.text, patterns),
    inputBlock(row),
    node("div", "", ...causes, ...[...fields].map((name) => fieldBlock(row, name))),
  );
  item.tabIndex = -1;
  return item;
}
