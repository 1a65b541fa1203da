"use strict";
// A term's link opens its definition in a pop-up. A term within it adds its own beneath.
{
  const popUp = document.getElementById("definitions");
  const GAP = 6;

  function definitionOf(link) {
    const copy = document.getElementById(link.getAttribute("href").slice(1)).cloneNode(true);
    copy.removeAttribute("id");
    return copy;
  }

  // Below the whole paragraph or cell, which has the term's sentence.
  function openUnder(link) {
    const block = link.closest("p, li, dt, dd, tr, h3, h4").getBoundingClientRect();
    link.focus({ preventScroll: true }); // where the focus returns to
    popUp.replaceChildren(definitionOf(link));
    popUp.showPopover();
    const left = Math.min(link.getBoundingClientRect().left, document.documentElement.clientWidth - popUp.offsetWidth - GAP);
    popUp.style.left = `${scrollX + Math.max(GAP, left)}px`;
    popUp.style.top = `${scrollY + block.bottom + GAP}px`;
    popUp.focus({ preventScroll: true });
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a.term");
    if (!link) return;
    event.preventDefault();
    if (popUp.contains(link)) {
      const own = link.closest("p");
      while (own.nextSibling) own.nextSibling.remove();
      popUp.append(definitionOf(link));
    } else {
      popUp.hidePopover();
      openUnder(link);
    }
    for (const part of [popUp, popUp.lastChild]) part.scrollIntoView({ block: "nearest" });
  });
  addEventListener("resize", () => popUp.hidePopover());
}
