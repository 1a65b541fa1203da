"use strict";
// The explorer of a study's swaps. The address holds every choice, and `show` draws all parts from
// it, so that no part can keep the numbers of an earlier choice.
//
// `own` is what the study adds: its words for a `problem` and an `answer`, table `columns`,
// `colourings` of the plot, the `facts` of a swap, a note on each `basis`, and `draw` for the rest
// of the panel. It may have a `lead`, which draws what comes before the swaps of a model.
async function exploreSwaps(study, models, own) {
  const part = (name) => byId(`${study}-${name}`);
  const address = addressOf(study);
  const plot = swapPlot(part("plot"), (index) => view.swap?.index === index || select(view.run.swaps[index]));
  let view; // what the address asks for, as far as the data have it
  let diffs; // most of the data, so they wait for the first selection
  let page = 0;

  for (const run of Object.values(models)) {
    run.swaps.forEach((swap, index) => {
      const key = [swap.problem, swap.step, swap.rank].filter(Number.isInteger).join("-");
      Object.assign(swap, { index, key });
    });
  }
  const tokenPair = (swap) => `${visible(swap.greedy_token)} → ${visible(swap.token)}`;
  const columns = [
    { name: `${own.problem}, step`, value: (swap) => swap.index, show: (swap) => `${swap.problem}, ${swap.step}` },
    { name: "Tokens", value: tokenPair, show: (swap) => make("code", {}, tokenPair(swap)) },
    { name: `${own.answer}s`, value: (swap) => swap.answers.map((answer) => answer ?? "none").join(" → ") },
    ...own.columns,
    { name: "Blurriness", value: (swap) => swap.blurriness },
  ];
  const colourings = {
    "token pair": (swap) => tokenPair(swap),
    ...own.colourings,
    "greedy or branch": (swap, vectors, i) => vectors.residual[i],
  };

  const chosen = (name, values, label) => choose(part(name), values, address.get(name), label);

  function readAddress(model) {
    const run = models[model];
    const mode = chosen("mode", Object.keys(run.modes));
    const filter = chosen("problem", ["", ...Object.keys(run.problems)], (value) => value || "all");
    const sortedBy = columns.find((column) => column.name === address.get("sort")) ?? columns[0];
    const descending = address.get("order") === "descending";
    const kept = run.swaps.filter((swap) => !filter || String(swap.problem) === filter);
    const swaps = sortedSwaps(kept, sortedBy, descending);
    const swap = swaps.find((each) => each.key === address.get("swap"));
    const vectors = run.modes[mode];
    return {
      model, run, mode, vectors, swaps, sortedBy, descending, swap,
      number: (swap ?? swaps[0]).problem,
      selectedVectors: vectors?.swap.flatMap((index, i) => (index === swap?.index ? [i] : [])) ?? [],
      solid: chosen("dimensions", ["2", "3"]) === "3",
      colour: chosen("colour", Object.keys(colourings)),
      asDiff: chosen("view", ["whole", "diff"]) === "diff",
    };
  }

  function showTable(wantedPage) {
    const { swaps, run, sortedBy, descending } = view;
    page = Math.max(0, Math.min(wantedPage, Math.ceil(swaps.length / PAGE_ROWS) - 1));
    const [start, end] = [page * PAGE_ROWS, Math.min((page + 1) * PAGE_ROWS, swaps.length)];
    drawSwapTable(part("table"), {
      columns, sortedBy, descending, swaps: swaps.slice(start, end), selected: view.swap, onSelect: select,
      onSort(column) {
        const isDescending = column === sortedBy ? !descending : column !== columns[0];
        change({ sort: column.name, order: isDescending ? "descending" : null }, 0);
      },
    });
    const leftOut = run.left_out ? `; ${run.left_out} more are only in the run's tables` : "";
    part("count").textContent = `${start + 1} to ${end} of ${swaps.length}${leftOut}`;
    part("page-back").ariaDisabled = start === 0;
    part("page-on").ariaDisabled = end === swaps.length;
  }

  function showPanel() {
    const { run, swap, swaps, number } = view;
    const problem = run.problems[number];
    const ownSwaps = run.swaps.filter((each) => each.problem === number);
    part("title").textContent = `${own.problem} ${number}`;
    if (problem.pieces) drawCompletion(part("completion"), problem, ownSwaps, swap, select);
    else drawLeftOut(part("completion"));
    own.draw({ ...view, problem });
    part("swap").hidden = !swap;
    if (!swap) return;

    part("swap-title").textContent = `The swap at step ${swap.step}: ${tokenPair(swap)}`;
    part("swap-back").ariaDisabled = swap === swaps[0];
    part("swap-on").ariaDisabled = swap === swaps.at(-1);
    const rivals = ownSwaps.filter((each) => each.step === swap.step && each !== swap);
    const buttons = rivals.map((rival) => make("button", { onclick: () => select(rival) }, visible(rival.token)));
    part("rivals").replaceChildren(...(rivals.length ? ["Also tried at this step: ", ...buttons] : []));
    const diff = diffs[view.model][swap.index];
    (!diff ? drawLeftOut : view.asDiff ? drawDiff : drawWholeBranch)(part("branch"), diff, problem, swap);
    part("diff-key").hidden = !view.asDiff;
    part("facts").replaceChildren(
      row("th", ["", "Greedy", "Branch"]),
      headedRow("Token", tokenCode(swap.greedy_token), tokenCode(swap.token)),
      headedRow("Probability", swap.p1.toFixed(3), swap.p2.toFixed(3)),
      headedRow(`${own.answer} (${swap.basis})`, ...swap.answers.map((answer) => answer ?? "none")),
      ...own.facts(swap, problem).map((cells) => headedRow(...cells)),
    );
    part("basis").textContent = own.basis[swap.basis];
  }

  function showPlot() {
    const { model, run, mode, vectors, colour, solid } = view;
    [part("plot").hidden, part("no-plot").hidden] = [!vectors, Boolean(vectors)];
    const swapOf = (i) => run.swaps[vectors.swap[i]];
    return vectors && plot({
      key: JSON.stringify([model, mode, colour, solid]), vectors, solid, selected: view.selectedVectors,
      groupOf: (i) => colourings[colour](swapOf(i), vectors, i),
      describe: (i) => `${own.problem} ${swapOf(i).problem}: ${tokenPair(swapOf(i))}`,
    });
  }

  // With no `wantedPage`, the table turns to the selected swap.
  async function show(wantedPage) {
    if (address.get("swap")) diffs ??= await unpack(`${study}-diffs`);
    const model = chosen("model", Object.keys(models));
    for (const block of byId(study).querySelectorAll("[data-model]")) block.hidden = block.dataset.model !== model;
    own.lead?.(models[model]);
    part("swaps").hidden = !models[model].swaps.length;
    if (part("swaps").hidden) return;
    view = readAddress(model);
    showTable(wantedPage ?? Math.floor(view.swaps.indexOf(view.swap) / PAGE_ROWS));
    showPanel();
    await showPlot();
  }

  function change(choices, wantedPage) {
    const hasSwap = "swap" in choices ? choices.swap : view.swap;
    address.set(choices, `${study}-${hasSwap ? "panel" : "swaps"}`);
    return show(wantedPage);
  }

  async function select(swap) {
    const isFilteredOut = !view.swaps.includes(swap);
    await change({ model: view.model, swap: swap.key, ...(isFilteredOut && { problem: null }) });
    part("swap").focus({ preventScroll: true });
    part("swap").scrollIntoView({ block: "nearest" });
  }

  function step(by) {
    const next = view.swaps[view.swaps.indexOf(view.swap) + by];
    if (next) change({ swap: next.key });
  }

  for (const name of ["mode", "dimensions", "colour", "view"]) {
    part(name).onchange = () => change({ [name]: part(name).value });
  }
  part("model").onchange = () => {
    address.set({ model: part("model").value, problem: null, swap: null }, study);
    show();
  };
  part("problem").onchange = () => {
    const problem = part("problem").value;
    const keepsSwap = !problem || String(view.swap?.problem) === problem;
    change({ problem, swap: keepsSwap ? view.swap?.key : null });
  };
  part("page-back").onclick = () => showTable(page - 1);
  part("page-on").onclick = () => showTable(page + 1);
  part("swap-back").onclick = () => step(-1);
  part("swap-on").onclick = () => step(1);
  addEventListener("popstate", () => show());
  byId(study).hidden = false;
  await show();
}
