const sizeText = ({ size, low, high }) => `${size.toFixed(2)} (95% interval ${low.toFixed(2)} to ${high.toFixed(2)})`;
const answerText = (answer) => (answer === null ? make("i", {}, "no answer") : make("code", {}, answer));

// A long text comes as its start, the number of characters left out, and its end.
function clippedText([start, leftOut, end]) {
  const gap = make("i", { className: "clipped" }, ` … ${leftOut.toLocaleString("en")} characters left out … `);
  return leftOut ? [start, gap, end] : [start];
}

// The node and offset of a character in a box. Python counts code points, and the browser does not.
function placeIn(box, character) {
  let offset = [...box.textContent].slice(0, character).join("").length;
  const nodes = document.createTreeWalker(box, NodeFilter.SHOW_TEXT);
  while (nodes.nextNode() && offset > nodes.currentNode.length) offset -= nodes.currentNode.length;
  return [nodes.currentNode, offset];
}

// Selects those characters, and scrolls the box alone to them.
function findIn(box, start, end) {
  getSelection().setBaseAndExtent(...placeIn(box, start), ...placeIn(box, end));
  const found = getSelection().getRangeAt(0).getBoundingClientRect();
  box.scrollTop += found.top - box.getBoundingClientRect().top - box.clientHeight / 3;
}

function drawQuestion(promptBox, truthLine, { prompt, truth }) {
  promptBox.replaceChildren(...clippedText(prompt));
  truthLine.textContent = truth === null ? "" : `The right answer is ${truth}.`;
}
