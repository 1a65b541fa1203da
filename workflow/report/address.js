"use strict";
// One study's choices, kept in the query of the page's address. Links to a section change only the
// fragment, so they keep the choices.
function addressOf(study) {
  const get = (name) => new URLSearchParams(location.search).get(`${study}.${name}`);

  function changed(changes, fragment = location.hash) {
    const address = new URL(location);
    for (const [name, value] of Object.entries(changes)) {
      if (value) address.searchParams.set(`${study}.${name}`, value);
      else address.searchParams.delete(`${study}.${name}`);
    }
    address.hash = fragment;
    return address;
  }

  function set(changes, fragment) {
    byId("missing").hidden = true;
    history.replaceState(null, "", changed(changes, fragment));
  }

  return {
    get,
    set,
    // The browser's Back then leads to the fragment `from`, with the same choices.
    open(changes, from, to) {
      set(changes, from);
      history.pushState(null, "", changed({}, to));
    },
    // The choice, if it is among `values`. Any other is reported and dropped, with those that mean
    // nothing without it, so that the page never shows something else in its place unremarked.
    known(name, values, ...dependents) {
      const wanted = get(name);
      if (wanted === null || values.includes(wanted)) return wanted;
      history.replaceState(null, "", changed(Object.fromEntries([name, ...dependents].map((each) => [each, null]))));
      const why = byId("left-out") ? "Either the run has none, or it is among what the page leaves out." : "It may be from another run.";
      byId("missing").replaceChildren(`The link asks for the ${name} `, make("code", {}, wanted), ` in the ${study} study, which this page does not have. ${why}`);
      byId("missing").hidden = false;
      return null;
    },
  };
}
