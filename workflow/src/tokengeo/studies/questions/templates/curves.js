// One question's curve at a time, and the fork that the address selects.
function exploreCurves() {
  const part = (name) => byId(`questions-${name}`);
  const address = addressOf("questions");
  const stepsOf = (curve) => [...new Set(curve.forks.map((fork) => fork.step))];
  const largestFork = (curve) => Math.max(0, ...curve.forks.map((fork) => fork.size));
  let shown = {};

  function label(number, curve) {
    const count = stepsOf(curve).length;
    const [start, , end] = curve.prompt;
    const words = [...(start + end).replace(/\s+/g, " ")];
    return `${number} (${count || "no"} fork${count > 1 ? "s" : ""}): ${words.slice(0, 60).join("")}${words.length > 60 ? "…" : ""}`;
  }

  function drawCurve(curve) {
    drawQuestion(part("curve-prompt"), part("curve-truth"), curve);
    part("drawing").innerHTML = curve.drawing; // its template has escaped the model's text
    const steps = curve.only_in_answering;
    part("answering").textContent = steps.length
      ? `At step${steps.length > 1 ? "s" : ""} ${steps.join(", ")} the sides differ only in how often an answer is read, which is no fork.`
      : "";
  }

  function drawFork(curve, step) {
    for (const mark of part("drawing").querySelectorAll("[data-fork]")) mark.ariaCurrent = mark.dataset.fork === String(step);
    part("fork").hidden = step === undefined;
    if (step === undefined) return;
    const steps = stepsOf(curve);
    part("fork-title").textContent = `Fork ${steps.indexOf(step) + 1}, at step ${step}`;
    part("fork-back").ariaDisabled = step === steps[0];
    part("fork-on").ariaDisabled = step === steps.at(-1);
    drawSides(part("sides"), curve.forks.filter((fork) => fork.step === step));
    const text = part("drawing").querySelector(".completion");
    centreIn(text, text.querySelector('[aria-current="true"]'));
  }

  // With no question in the address, it opens on the one with the largest fork.
  function show(run) {
    const numbers = Object.keys(run.curves);
    const wanted = address.known("question", numbers, "fork");
    part("curves").hidden = part("chooser").hidden = !numbers.length;
    if (!numbers.length) return;
    const largest = numbers.reduce((a, b) => (largestFork(run.curves[b]) > largestFork(run.curves[a]) ? b : a));
    if (run !== shown.run) part("question").replaceChildren(); // two models have the same numbers, but other forks
    const number = choose(part("question"), numbers, wanted ?? largest, (each) => label(each, run.curves[each]));
    const curve = run.curves[number];
    const fork = address.known("fork", stepsOf(curve).map(String));
    const step = stepsOf(curve).find((each) => String(each) === fork);
    if (curve !== shown.curve) drawCurve(curve);
    if (curve !== shown.curve || step !== shown.step) drawFork(curve, step);
    shown = { run, number, curve, step };
  }

  function change(number, step) {
    address.set({ question: String(number), fork: step?.toString() }, step === undefined ? "questions" : "questions-fork");
    show(shown.run);
  }

  function select(number, step, from = "questions") {
    address.open({ question: String(number), fork: String(step) }, from, "questions-fork");
    show(shown.run);
    part("fork").focus({ preventScroll: true });
    // A tall panel does not fit, and then its start matters most.
    for (const name of ["fork", "fork-title"]) part(name).scrollIntoView({ block: "nearest" });
  }

  function move(button, by) {
    const steps = stepsOf(shown.curve);
    const next = steps[steps.indexOf(shown.step) + by];
    if (next !== undefined) keepInPlace(button, () => change(shown.number, next));
  }

  function findText(clientX) {
    const { stretches } = shown.curve;
    const { x, width } = part("drawing").querySelector(".chart > svg").getBoundingClientRect();
    const count = stretches.length - 1;
    const stretch = Math.min(Math.floor((count * (clientX - x)) / width), count - 1);
    if (stretch >= 0) findIn(part("drawing").querySelector(".completion"), stretches[stretch], stretches[stretch + 1]);
  }

  part("question").onchange = () => change(part("question").value);
  part("drawing").onclick = (event) => {
    const mark = event.target.closest("[data-fork]");
    if (mark) select(shown.number, mark.dataset.fork);
    else if (event.target.closest(".chart")) findText(event.clientX);
  };
  part("fork-back").onclick = () => move(part("fork-back"), -1);
  part("fork-on").onclick = () => move(part("fork-on"), 1);
  return { show, select };
}
