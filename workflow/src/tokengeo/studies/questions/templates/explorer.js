const direction = (swap) => swap.transition ?? { true: "fork", false: "no fork", null: "not compared" }[swap.significant];

function describeSampling({ basis, distance, distance_low, distance_high, chance_distance, confirmed }) {
  const [value, low, high, chance] = [distance, distance_low, distance_high, chance_distance].map((x) => x.toFixed(2));
  return `Continuations were sampled from each token, and their ${basis} answers counted. The distance between `
    + `the two distributions is ${value}, where chance alone gives ${chance}. The 95% interval for the true distance is `
    + `${low} to ${high}, so a difference is ${confirmed ? "confirmed" : "not confirmed"}.`;
}

function outcomeRows({ outcomes }) {
  const bar = (outcome, side) => {
    const max = outcomes.reduce((total, each) => total + each[side], 0);
    return make("span", {}, make("meter", { max, value: outcome[side], ariaHidden: true }), `${outcome[side]} of ${max}`);
  };
  return [
    row("th", ["Answer", "After the greedy token", "After the other"]),
    ...outcomes.map((outcome) => headedRow(outcome.answer ?? "no answer", bar(outcome, "greedy"), bar(outcome, "branch"))),
  ];
}

function drawQuestion({ problem, swap }) {
  const sampling = swap?.sampling;
  byId("questions-prompt").textContent = problem.prompt;
  byId("questions-truth").textContent = problem.truth === null ? "" : `The right answer is ${problem.truth}.`;
  byId("questions-sampling").textContent = sampling
    ? describeSampling(sampling)
    : "This swap was not sampled. Sort the table by the sampled distance to find any that were.";
  byId("questions-outcomes").replaceChildren(...(sampling ? outcomeRows(sampling) : []));
}

explorers.questions = (models) => exploreSwaps("questions", models, {
  problem: "Question",
  answer: "Answer",
  columns: [
    { name: "Direction", value: direction },
    { name: "Sampled distance", value: (swap) => swap.sampling?.distance, show: (swap) => swap.sampling?.distance.toFixed(2) },
  ],
  colourings: { direction },
  facts: () => [],
  basis: {
    parsed: "Parsed: each answer was read from the text that the model wrote by itself.",
    forced: "Forced: at least one text marks no clear answer or was cut off. So a cue that asks for the answer "
      + "was appended to both, and the answers were read from what followed.",
    none: "At least one text gives no answer, so the two cannot be compared.",
  },
  draw: drawQuestion,
});
