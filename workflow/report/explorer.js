"use strict";
// Text from a model only ever goes into text nodes, or through `literal` on its way to Plotly.
const explorers = {}; // each study's script adds a function of its models' shelves
const byId = (id) => document.getElementById(id);
const literal = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

const BLANKS = { " ": "␣", "\n": "↵", "\r": "␍", "\t": "⇥" };
const visible = (token) => token.replace(/\s/g, (blank) => BLANKS[blank] ?? "␣") || "∅";

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}
const tokenCode = (token) => make("code", {}, visible(token));
const row = (tag, cells) => make("tr", {}, ...cells.map((cell) => make(tag, {}, cell)));
const headedRow = (head, ...cells) =>
  make("tr", {}, make("th", { scope: "row" }, head), ...cells.map((cell) => make("td", {}, cell)));

// Fills a <select>, and returns the wanted value if it is on offer, or else the first.
function choose(select, values, wanted, label = (value) => value) {
  const offered = [...select.options].map((option) => option.value);
  if (offered.join("\n") !== values.join("\n") || offered.length !== values.length) {
    select.replaceChildren(...values.map((value) => new Option(label(value), value)));
  }
  select.value = values.includes(wanted) ? wanted : values[0];
  return select.value;
}

// Scrolls so that a button stays under the pointer, however much changes above it.
async function keepInPlace(element, change) {
  const before = element.getBoundingClientRect().top;
  await change();
  scrollBy(0, element.getBoundingClientRect().top - before);
}

function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// One model's data. An entry is unpacked when it is first asked for, and is undefined if the page
// had no room for it.
function shelvesOf(packed) {
  const unpacked = {};
  const entry = (kind, key) => packed[kind][key] && (unpacked[`${kind} ${key}`] ??= unpack(packed[kind][key]));
  const withKey = async (kind, key) => [key, await entry(kind, key)];
  const whole = async (kind) => Object.fromEntries(await Promise.all(Object.keys(packed[kind]).map((key) => withKey(kind, key))));
  return { entry, whole };
}

// Calls wait for each other, so that a slow one cannot draw over a later one.
function oneAtATime(draw) {
  let last = Promise.resolve();
  return (...choices) => (last = last.catch(() => {}).then(() => draw(...choices)));
}

async function startExplorers() {
  for (const [study, explore] of Object.entries(explorers)) {
    const models = JSON.parse(byId(`${study}-data`).textContent);
    await explore(new Map(models.map(([model, packed]) => [model, shelvesOf(packed)])));
  }
  // The explorers have grown since the browser went to the address's target.
  byId(decodeURIComponent(location.hash.slice(1)))?.scrollIntoView();
  document.body.dataset.ready = "true";
}
