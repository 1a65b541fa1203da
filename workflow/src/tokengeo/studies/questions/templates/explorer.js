{% include "questions/texts.js" %}
{% include "questions/sides.js" %}
{% include "questions/curves.js" %}

const direction = (swap) => swap.transition ?? { true: "flip", false: "no flip", null: "not compared" }[swap.significant];
const verdict = (swap) => (swap.confirmed ? "fork" : swap.samples ? "not confirmed" : "not sampled");

function describeSampling(swap) {
  if (swap.size === null) return "No continuation was sampled after this token, so nothing shows that it is more than chance.";
  return `Samples after this token: ${swap.samples}. The size is ${sizeText(swap)}. `
    + (swap.confirmed ? "Sampling confirms a fork. " : "Sampling confirms no fork, so this may be chance.");
}

explorers.questions = (models) => {
  const curves = exploreCurves();
  return exploreSwaps("questions", models, {
    problem: "Question",
    answer: "Answer",
    columns: [
      { name: "Direction", value: direction },
      { name: "Sampling", value: verdict },
      { name: "Size", value: (swap) => swap.size, show: (swap) => swap.size?.toFixed(2) },
    ],
    colourings: { direction: (dot) => direction(dot.swap), sampling: (dot) => verdict(dot.swap) },
    facts: () => [],
    basis: {
      parsed: "Parsed: each answer was read from the text that the model wrote by itself.",
      forced: "Forced: at least one text marks no clear answer or was cut off. So a cue that asks for the answer "
        + "was appended to both, and the answers were read from what followed.",
      none: "At least one text gives no answer, so the two cannot be compared.",
    },
    unpack: async (shelves) => ({ curves: await shelves.whole("curves") }),
    lead: curves.show,
    draw({ run, problem, swap }) {
      drawQuestion(byId("questions-prompt"), byId("questions-truth"), problem);
      if (!swap) return;
      const link = make("button", { onclick: () => curves.select(swap.problem, swap.step, "questions-panel") }, "Show its samples");
      const isOnPage = swap.confirmed && swap.problem in run.curves;
      byId("questions-sampling").replaceChildren(describeSampling(swap), isOnPage ? link : "");
    },
  });
};
