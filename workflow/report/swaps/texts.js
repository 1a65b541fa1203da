"use strict";
// A greedy completion with its marked tokens, and a swap's branch.
const withLineBreakSigns = (text) => text.replaceAll("\n", "↵\n");

// Scrolls the box alone, and not the page.
function centreIn(box, element) {
  box.scrollTop = element ? element.offsetTop - box.clientHeight / 2 : 0;
}

function drawLeftOut(box) {
  box.replaceChildren(make("i", {}, "To keep the page small, this text is only in the run's tables."));
}

function drawCompletion(box, problem, swaps, selected, onSelect) {
  const darkest = Math.max(...problem.blurriness) || 1;
  box.replaceChildren(...problem.pieces.flatMap((piece, step) => {
    const swap = swaps.find((each) => each.step === step);
    const title = `blurriness ${problem.blurriness[step]}; runner-up ${visible(problem.others[step])}`;
    const style = `background: rgb(86 180 233 / ${problem.blurriness[step] / darkest})`;
    if (!swap) return [make("span", { title, style }, piece)];
    const label = piece.trim() ? piece.replaceAll("\n", "↵") : visible(piece);
    const ariaCurrent = selected?.step === step;
    const button = make("button", { title, style, ariaCurrent, className: "marked" }, label);
    button.onclick = () => onSelect(swap);
    return [button, piece.replace(/[^\n]/g, "")];
  }));
  centreIn(box, box.querySelector('[aria-current="true"]'));
}

function drawDiff(box, diff) {
  const tags = { greedy: "del", branch: "ins" };
  box.replaceChildren(...diff.map(([side, text]) => (side === "both" ? text : make(tags[side], {}, withLineBreakSigns(text)))));
  centreIn(box, box.firstElementChild);
}

function drawWholeBranch(box, diff, problem, swap) {
  const text = diff.filter(([side]) => side !== "greedy").map(([, words]) => words).join("");
  // Tokens that split a character do not join into the text, so the swap's place may come early.
  const before = problem.pieces.slice(0, swap.step).join("");
  let shared = 0;
  while (shared < before.length && before[shared] === text[shared]) shared++;
  const rest = text.slice(shared);
  const parts = rest.startsWith(swap.token)
    ? [make("mark", {}, withLineBreakSigns(swap.token) || "∅"), rest.slice(swap.token.length)]
    : [make("span", {}, rest)];
  box.replaceChildren(make("span", { className: "shared" }, text.slice(0, shared)), ...parts);
  centreIn(box, box.children[1]);
}
