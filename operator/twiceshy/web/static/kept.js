// Keeps what someone was typing when its form went away, also across a reload, until they empty it or send something.
"use strict";
const KEPT_AT_MOST = 5;
const shelf = document.getElementById("kept");
const shelfKey = `kept ${location.pathname}`;

function storeKept(...more) {
  const texts = [...shelf.querySelectorAll("textarea")].map((box) => box.value);
  sessionStorage.setItem(shelfKey, JSON.stringify([...new Set([...texts, ...more])].filter(Boolean).slice(-KEPT_AT_MOST)));
}

// The box itself is moved, so that its caret stays, and the rest of a sentence is not taken for shortcuts.
function keep(box, takesFocus) {
  const notice = Object.assign(document.createElement("label"), {
    className: "notice plain",
    textContent: "Things changed while you were typing, so nothing was sent. This is what you wrote:",
  });
  // A later form may have a box of the same id.
  box.removeAttribute("id");
  box.required = false;
  notice.append(box);
  shelf.append(notice);
  if (takesFocus) box.focus();
  storeKept();
}

if (shelf) {
  const unsent = () => document.querySelector("#unsent span")?.textContent;
  for (const value of JSON.parse(sessionStorage.getItem(shelfKey) ?? "[]")) {
    keep(Object.assign(document.createElement("textarea"), { value }), false);
  }
  storeKept(unsent());
  shelf.addEventListener("input", () => storeKept(unsent()));
  addEventListener("submit", ({ target: form }) => {
    if (form.method === "post" && form.id !== "changed") sessionStorage.removeItem(shelfKey);
  });
}
