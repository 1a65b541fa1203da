{% include "chess/board.js" %}

const SIDES = ["greedy", "branch"];
const colours = (fen) => (fen.includes(" w ") ? { mine: "White", yours: "Black" } : { mine: "Black", yours: "White" });
const shift = (swap) => Math.abs(swap.greedy_centipawns - swap.branch_centipawns);

function score(swap, side, fen) {
  const [centipawns, { mine, yours }] = [swap[`${side}_centipawns`], colours(fen)];
  if (swap[`${side}_mate`]) return `${centipawns > 0 ? mine : yours} mates`;
  return `${centipawns > 0 ? "+" : ""}${centipawns} centipawns`;
}

function probeName(label, fen) {
  const [owner, piece, square] = label.split("_");
  return `${colours(fen)[owner]} ${piece} on ${square}`;
}

function drawPosition({ problem: { fen }, swap, mode, selectedDots }) {
  const mover = colours(fen).mine;
  const moves = Object.fromEntries(swap?.moves.map((move, i) => [SIDES[i], move]) ?? []);
  const labels = Object.fromEntries(selectedDots.map((dot) => [dot.residual, dot.labels]));
  drawBoard(byId("chess-board"), fen, moves, labels);
  byId("chess-turn").textContent = `${mover} to move.`;
  byId("chess-scores").textContent =
    `Stockfish scores the position after each move from ${mover}'s side, so more is better for ${mover}.`;

  const hasCouplings = selectedDots.length > 0;
  byId("chess-coupling-note").textContent = hasCouplings
    ? `With the ${mode} charge.`
    : "This swap is not among those that the claims use, so it has no couplings here and no dots in the plot.";
  const coupling = (dot, rank) => `${probeName(dot.labels[rank], fen)}: ${dot.couplings[rank]}`;
  byId("chess-couplings").replaceChildren(...(!hasCouplings ? [] : [
    row("th", ["", ...selectedDots.map((dot) => `${dot.residual} q`)]),
    ...labels.greedy.map((_, rank) => headedRow(rank + 1, ...selectedDots.map((dot) => coupling(dot, rank)))),
  ]));
}

explorers.chess = (models) => exploreSwaps("chess", models, {
  problem: "Game",
  answer: "Move",
  columns: [
    { name: "Compared", value: (swap) => swap.basis },
    {
      name: "Evaluation shift",
      value: shift,
      show: (swap) => `${shift(swap)}${swap.greedy_mate || swap.branch_mate ? " (mate)" : ""}`,
    },
  ],
  colourings: {
    "most coupled file": (dot) => dot.labels[0].at(-2),
    "most coupled piece": (dot) => dot.labels[0].split("_")[1],
  },
  facts: (swap, { fen }) => [[`Score for ${colours(fen).mine}`, ...SIDES.map((side) => score(swap, side, fen))]],
  basis: {
    parsed: "Parsed: each move was read from the text that the model wrote by itself.",
    forced: "Forced: at least one text names no legal move or was cut off. So a cue was appended to both, "
      + "after which the model could write only a legal move. The text shown may name another.",
  },
  draw: drawPosition,
});
