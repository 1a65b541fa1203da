// The two sides of one fork: the completion's own token or sentence, and the other.
const FINISHES = { stop: "", length: "; cut off", ran_on: "; ended before a new question" };

function sideNames({ taken, alternative }) {
  if (alternative === null) return [["After this sentence"], ["Sampled afresh in its place"]];
  return [["After ", tokenCode(taken)], ["After ", tokenCode(alternative), " instead"]];
}

function describeFork(fork) {
  const chance = fork.probability.toFixed(2);
  const how = fork.alternative === null
    ? ["A sample from just before this sentence goes another way with a chance of ", chance]
    : ["The model takes ", tokenCode(fork.alternative), " here with a chance of ", chance];
  const right = fork.right === null ? "" : ` The chance of the right answer is ${fork.right.toFixed(2)} on the `
    + `completion's side, and ${fork.other_right.toFixed(2)} on the other.`;
  return make("p", { className: "size" }, make("b", {}, `Size ${sizeText(fork)}. `), ...how, ".", right);
}

function countTable(fork) {
  const { answers, rest, none } = fork.counts;
  const lines = [
    ...answers.map(([answer, ...counts]) => [answerText(answer), counts]),
    [make("i", {}, "other answers"), rest],
    [answerText(null), none],
  ].filter(([, counts]) => counts.some(Boolean));
  const bar = (value, side) => {
    const max = lines.reduce((total, [, counts]) => total + counts[side], 0);
    return max ? make("span", {}, make("meter", { max, value, ariaHidden: true }), `${value} of ${max}`) : "";
  };
  const headings = ["Answer", ...sideNames(fork).map((name) => make("span", {}, ...name))];
  return make("table", {}, row("th", headings), ...lines.map(([name, counts]) => headedRow(name, ...counts.map(bar))));
}

function example({ text, finish, answer, right }) {
  const grade = { true: ", right", false: ", wrong", null: "" }[right];
  const caption = make("figcaption", {}, answerText(answer), grade, FINISHES[finish]);
  return make("figure", {}, caption, make("p", { className: "text" }, ...clippedText(text)));
}

function exampleColumns(fork) {
  const columns = fork.examples.map((examples, side) => {
    const shown = examples.length ? examples.map(example) : ["No sample starts here. The curve has this side from later steps."];
    return make("div", {}, make("h5", {}, ...sideNames(fork)[side]), ...shown);
  });
  return make("div", { className: "sides" }, ...columns);
}

// `forks` are those of one step, which has one for each other token that is confirmed.
function drawSides(box, forks) {
  const [{ before, character, taken }] = forks;
  const start = (character > [...before].length ? "…" : "") + before;
  const place = [make("span", { className: "shared" }, start), make("mark", {}, withLineBreakSigns(taken) || "∅")];
  const note = "The counts are of the samples that start at this step. The size leaves out those with no answer. "
    + "The texts are the first ones drawn for each side's commonest answers.";
  box.replaceChildren(
    make("p", { className: "text" }, ...place),
    ...forks.flatMap((fork) => [describeFork(fork), countTable(fork), exampleColumns(fork)]),
    make("p", {}, make("small", {}, note)),
  );
}
