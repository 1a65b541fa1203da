"use strict";
// A figure opens over the whole window, and scrolls there. Any click closes it.
{
  const dialog = document.getElementById("enlarged");
  const close = dialog.querySelector("button");
  for (const button of document.querySelectorAll("button.enlarge")) {
    button.onclick = () => {
      const picture = Object.assign(button.querySelector("img").cloneNode(), { loading: "eager" });
      dialog.replaceChildren(close, picture);
      dialog.showModal();
      dialog.scrollTo(0, 0);
    };
  }
  dialog.onclick = () => dialog.close();
}
