const sizeText = ({ size, low, high }) => `${size.toFixed(2)} (95% interval ${low.toFixed(2)} to ${high.toFixed(2)})`;
const answerText = (answer) => (answer === null ? make("i", {}, "no answer") : make("code", {}, answer));

// A long text comes as its start, the number of characters left out, and its end.
function clippedText([start, leftOut, end]) {
  const gap = make("i", { className: "clipped" }, ` … ${leftOut.toLocaleString("en")} characters left out … `);
  return leftOut ? [start, gap, end] : [start];
}

function drawQuestion(promptBox, truthLine, { prompt, truth }) {
  promptBox.replaceChildren(...clippedText(prompt));
  truthLine.textContent = truth === null ? "" : `The right answer is ${truth}.`;
}
