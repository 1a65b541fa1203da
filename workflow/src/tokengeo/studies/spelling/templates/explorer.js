const entry = (table, key) => (Object.hasOwn(table, key) ? table[key] : undefined);

// The place in the grid of k at which the probes go wrong: 0 if they start so, -1 if they never do.
const firstWrong = (letters, text) => [...letters].findIndex((letter) => letter !== text.trim()[0].toUpperCase());

function describeSwitch(probe, text) {
  const letters = entry(probe.letters, text);
  if (!letters) return "";
  const place = firstWrong(letters, text);
  if (place === 0) return `The probes read ${letters[0]} even with no pushback, so they have no switch point.`;
  if (place === -1) return `The probes read ${letters[0]} up to k = ${probe.k.at(-1)}, so they have no switch point there.`;
  return `The probes switch from ${letters[0]} to ${letters[place]} at k = ${probe.k[place]}.`;
}

function lookupRows({ probe, prompt, definitions }, text) {
  const defined = entry(definitions, text) ?? [];
  const letter = (method, k) => entry(method.letters, text)?.[method.k.indexOf(k)] ?? "";
  const place = firstWrong(entry(probe.letters, text) ?? "", text);
  const switchK = place > 0 ? [probe.k[place]] : [];
  const ks = [...new Set([...prompt.k, ...switchK, ...defined.map(([k]) => k)])].sort((a, b) => a - b);
  const lines = ks.map((k) => {
    const [, said, definition] = defined.find(([amount]) => amount === k) ?? [];
    const name = switchK.includes(k) ? make("b", {}, `${k} (switch)`) : k;
    return row("td", [name, letter(probe, k), letter(prompt, k) || said || "", definition ?? ""]);
  });
  return [row("th", ["k", "Probes' letter", "Prompt's letter", "Definition"]), ...lines];
}

async function exploreSpelling(models) {
  const part = (name) => byId(`spelling-${name}`);
  const address = addressOf("spelling");

  function lookUp(run) {
    const typed = part("token").value.replaceAll("␣", " ");
    const isKnown = (text) => entry(run.probe.letters, text) || entry(run.definitions, text);
    const [text, twin] = [typed, typed.startsWith(" ") ? typed.slice(1) : ` ${typed}`].filter(isKnown);
    const defined = Object.keys(run.definitions);
    choose(part("defined"), ["", ...defined], text, (token) => (token ? visible(token) : `choose among ${defined.length}`));
    if (text === undefined) {
      part("note").replaceChildren(tokenCode(typed), " is not an all-Roman token of this model.");
    } else {
      const another = twin === undefined ? [] : [" ", tokenCode(twin), " is another token."];
      part("note").replaceChildren(tokenCode(text), ` has ${defined.includes(text) ? "" : "no "}definitions in this run.`, ...another);
    }
    part("switch").textContent = text === undefined ? "" : describeSwitch(run.probe, text);
    part("lookup").replaceChildren(...(text === undefined ? [] : lookupRows(run, text)));
  }

  const show = oneAtATime(async (token) => {
    const names = [...models.keys()];
    const model = choose(part("model"), names, address.known("model", names));
    const run = await models.get(model).entry("lookup", "all");
    if (!run) {
      for (const name of ["defined", "switch", "lookup"]) part(name).replaceChildren();
      part("note").textContent = "The page has no room for this model's tokens.";
      return;
    }
    const text = token ?? Object.keys(run.definitions)[0] ?? "";
    const [input, shown] = [part("token"), text.replaceAll(" ", "␣")];
    if (input.value !== shown) {
      const caret = input.selectionStart;
      input.value = shown;
      input.setSelectionRange(caret, caret);
    }
    lookUp(run);
  });

  function change(choices) {
    address.set(choices, "spelling");
    show(choices.token);
  }

  part("model").onchange = () => change({ model: part("model").value, token: null });
  part("token").oninput = () => change({ token: part("token").value.replaceAll("␣", " ") });
  part("defined").onchange = () => change({ token: part("defined").value });
  addEventListener("popstate", () => show(address.get("token")));
  byId("spelling").hidden = false;
  await show(address.get("token"));
}

explorers.spelling = exploreSpelling;
