"use strict";
// A greedy completion with its marked tokens, and a swap's branch.
const withLineBreakSigns = (text) => text.replaceAll("\n", "↵\n");

// Scrolls the box alone, and not the page.
function centreIn(box, element) {
  box.scrollTop = element ? element.offsetTop - box.clientHeight / 2 : 0;
}

function drawLeftOut(box) {
  box.replaceChildren(make("i", {}, "The page has no room for this text. It is in the run's tables."));
}

function drawCompletion(box, texts, swaps, selected, onSelect) {
  const darkest = texts.blurriness.reduce((a, b) => Math.max(a, b), 0) || 1;
  box.replaceChildren(...texts.pieces.flatMap((piece, step) => {
    const swap = swaps.find((each) => each.step === step);
    const title = `blurriness ${texts.blurriness[step]}; runner-up ${visible(texts.others[step])}`;
    const style = `background: rgb(86 180 233 / ${texts.blurriness[step] / darkest})`;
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

function drawWholeBranch(box, diff, texts, swap) {
  const text = diff.filter(([side]) => side !== "greedy").map(([, words]) => words).join("");
  // Tokens that split a character do not join into the text, so the swap's place may come early.
  const before = texts.pieces.slice(0, swap.step).join("");
  let shared = 0;
  while (shared < before.length && before[shared] === text[shared]) shared++;
  const rest = text.slice(shared);
  const parts = rest.startsWith(swap.token)
    ? [make("mark", {}, withLineBreakSigns(swap.token) || "∅"), rest.slice(swap.token.length)]
    : [make("span", {}, rest)];
  box.replaceChildren(make("span", { className: "shared" }, text.slice(0, shared)), ...parts);
  centreIn(box, box.children[1]);
}
