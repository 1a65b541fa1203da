"use strict";
// The explorer of a study's swaps. The address holds every choice, and `show` draws all parts from
// it, so that no part can keep the numbers of an earlier choice.
//
// `own` is what the study adds: its words for a `problem` and an `answer`, table `columns`,
// `colourings` of the plot, the `facts` of a swap, a note on each `basis`, and `draw` for the rest
// of the panel. It may `unpack` more of a model's data, and draw a `lead` before the swaps.
async function exploreSwaps(study, models, own) {
  const part = (name) => byId(`${study}-${name}`);
  const address = addressOf(study);
  const plot = swapPlot(part("plot"), (key) => open(view.run.swaps.find((swap) => swap.key === key)));
  const runs = new Map(); // by model, once it has been chosen
  let view; // what the address asks for, as far as the data have it
  let page = 0;

  const tokenPair = (swap) => `${visible(swap.greedy_token)} → ${visible(swap.token)}`;
  const columns = [
    { name: `${own.problem}, step`, value: (swap) => swap.index, show: (swap) => `${swap.problem}, ${swap.step}` },
    { name: "Tokens", value: tokenPair, show: (swap) => make("code", {}, tokenPair(swap)) },
    { name: `${own.answer}s`, value: (swap) => swap.answers.map((answer) => answer ?? "none").join(" → ") },
    ...own.columns,
    { name: "Blurriness", value: (swap) => swap.blurriness },
  ];
  const colourings = {
    "token pair": (dot) => tokenPair(dot.swap),
    ...own.colourings,
    "greedy or branch": (dot) => dot.residual,
  };

  const chosen = (name, values, label) => choose(part(name), values, address.get(name), label);

  async function unpackRun(shelves) {
    const problems = await shelves.whole("swaps");
    const swaps = Object.values(problems).flatMap((problem) => problem.swaps);
    swaps.forEach((swap, index) => (swap.index = index));
    const dots = swaps.flatMap((swap) => swap.dots.map((dot) => ({ ...dot, swap })));
    const dotsByMode = Map.groupBy(dots, (dot) => dot.charge_mode);
    return { shelves, problems, swaps, dotsByMode, ...(await own.unpack?.(shelves)) };
  }

  async function readAddress(model, run, key) {
    const mode = chosen("mode", [...run.dotsByMode.keys()]);
    const swap = run.swaps.find((each) => each.key === key);
    const wanted = !swap || address.get("problem") === String(swap.problem) ? address.get("problem") : "";
    const filter = choose(part("problem"), ["", ...Object.keys(run.problems)], wanted, (value) => value || "all");
    const sortedBy = columns.find((column) => column.name === address.get("sort")) ?? columns[0];
    const descending = address.get("order") === "descending";
    const swaps = sortedSwaps(filter ? run.problems[filter].swaps : run.swaps, sortedBy, descending);
    const number = (swap ?? swaps[0]).problem;
    return {
      model, run, mode, swaps, sortedBy, descending, swap, number,
      problem: run.problems[number],
      texts: await run.shelves.entry("texts", number),
      selectedDots: swap?.dots.filter((dot) => dot.charge_mode === mode) ?? [],
      solid: chosen("dimensions", ["2", "3"]) === "3",
      colour: chosen("colour", Object.keys(colourings)),
      asDiff: chosen("view", ["whole", "diff"], (value) => (value === "diff" ? "its differences" : "its whole text")) === "diff",
    };
  }

  function showTable(wantedPage) {
    const { swaps, sortedBy, descending } = view;
    page = Math.max(0, Math.min(wantedPage, Math.ceil(swaps.length / PAGE_ROWS) - 1));
    const [start, end] = [page * PAGE_ROWS, Math.min((page + 1) * PAGE_ROWS, swaps.length)];
    drawSwapTable(part("table"), {
      columns, sortedBy, descending, swaps: swaps.slice(start, end), selected: view.swap, onSelect: open,
      onSort(column) {
        const isDescending = column === sortedBy ? !descending : column !== columns[0];
        change({ sort: column.name, order: isDescending ? "descending" : null }, "list", 0);
      },
    });
    part("count").textContent = `${start + 1} to ${end} of ${swaps.length}`;
    part("page-back").ariaDisabled = start === 0;
    part("page-on").ariaDisabled = end === swaps.length;
  }

  function showPanel() {
    const { swap, swaps, number, problem, texts } = view;
    part("title").textContent = `${own.problem} ${number}${swap ? `, the swap at step ${swap.step}: ${tokenPair(swap)}` : ""}`;
    part("swap-back").ariaDisabled = !swap || swap === swaps[0];
    part("swap-on").ariaDisabled = swap === swaps.at(-1);
    part("facts").replaceChildren(...(swap ? factRows(swap, problem) : []));
    if (texts) drawCompletion(part("completion"), texts, problem.swaps, swap, select);
    else drawLeftOut(part("completion"));
    own.draw(view);
    part("swap").hidden = !swap;
    if (!swap) return;

    const rivals = problem.swaps.filter((each) => each.step === swap.step && each !== swap);
    const buttons = rivals.map((rival) => make("button", { onclick: () => select(rival) }, visible(rival.token)));
    part("rivals").replaceChildren(...(rivals.length ? ["Also tried at this step: ", ...buttons] : []));
    (!texts ? drawLeftOut : view.asDiff ? drawDiff : drawWholeBranch)(part("branch"), texts?.diffs[swap.key], texts, swap);
    part("diff-key").hidden = !view.asDiff;
    part("basis").textContent = own.basis[swap.basis];
  }

  function factRows(swap, problem) {
    return [
      row("th", ["", "Greedy", "Branch"]),
      headedRow("Token", tokenCode(swap.greedy_token), tokenCode(swap.token)),
      headedRow("Probability", swap.p1.toFixed(3), swap.p2.toFixed(3)),
      headedRow(`${own.answer} (${swap.basis})`, ...swap.answers.map((answer) => answer ?? "none")),
      ...own.facts(swap, problem).map((cells) => headedRow(...cells)),
    ];
  }

  function showPlot() {
    const { model, run, mode, colour, solid } = view;
    const dots = run.dotsByMode.get(mode);
    [part("plot").hidden, part("no-plot").hidden] = [!dots, Boolean(dots)];
    return dots && plot({
      key: JSON.stringify([model, mode, colour, solid]), dots, solid, selected: view.selectedDots,
      groupOf: colourings[colour],
      describe: ({ swap }) => `${own.problem} ${swap.problem}: ${tokenPair(swap)}`,
    });
  }

  // With no `wantedPage`, the table turns to the selected swap.
  const show = oneAtATime(async (wantedPage) => {
    const names = [...models.keys()];
    const model = choose(part("model"), names, address.known("model", names, "problem", "swap", "question", "fork"));
    if (!runs.has(model)) runs.set(model, await unpackRun(models.get(model)));
    const run = runs.get(model);
    for (const block of byId(study).querySelectorAll("[data-model]")) block.hidden = block.dataset.model !== model;
    own.lead?.(run);
    const key = address.known("swap", run.swaps.map((swap) => swap.key));
    part("swaps").hidden = !run.swaps.length;
    if (part("swaps").hidden) return;
    view = await readAddress(model, run, key);
    showTable(wantedPage ?? Math.floor(view.swaps.indexOf(view.swap) / PAGE_ROWS));
    showPanel();
    await showPlot();
  });

  function change(choices, place, wantedPage) {
    address.set(choices, `${study}-${place}`);
    return show(wantedPage);
  }

  // A tall panel does not fit, and then its start matters most.
  function bringPanelIntoView() {
    part("panel").focus({ preventScroll: true });
    for (const name of ["branch", "glance"]) part(name).scrollIntoView({ block: "nearest" });
  }

  async function open(swap) {
    address.open({ model: view.model, swap: swap.key }, `${study}-list`, `${study}-panel`);
    await show();
    bringPanelIntoView();
  }

  async function select(swap) {
    await change({ model: view.model, swap: swap.key }, "panel");
    bringPanelIntoView();
  }

  function step(button, by) {
    const next = view.swaps[view.swaps.findIndex((swap) => swap.key === address.get("swap")) + by];
    if (next) keepInPlace(button, () => change({ model: view.model, swap: next.key }, "panel"));
  }

  for (const name of ["mode", "dimensions", "colour"]) {
    part(name).onchange = () => change({ [name]: part(name).value }, "swaps");
  }
  part("view").onchange = () => change({ view: part("view").value }, "panel");
  part("model").onchange = async () => {
    address.set({ model: part("model").value, problem: null, swap: null, fork: null }, study);
    await show();
    byId("missing").hidden = true; // the question is kept if this model has it, but no link asked for it
  };
  part("problem").onchange = () => {
    const problem = part("problem").value;
    const keepsSwap = !problem || String(view.swap?.problem) === problem;
    change({ problem, swap: keepsSwap ? view.swap?.key : null }, "list");
  };
  part("page-back").onclick = () => showTable(page - 1);
  part("page-on").onclick = () => showTable(page + 1);
  part("swap-back").onclick = () => step(part("swap-back"), -1);
  part("swap-on").onclick = () => step(part("swap-on"), 1);
  addEventListener("popstate", () => show());
  byId(study).hidden = false;
  await show();
}
