// Keyboard shortcuts. None of them decides anything: they only move the focus.
"use strict";

function step(by) {
  const rows = [...document.querySelectorAll("a.row")];
  const at = rows.indexOf(document.activeElement);
  rows[at < 0 ? 0 : at + by]?.focus();
}

function writeRejection() {
  const reason = document.querySelector("textarea[name=reason]");
  if (!reason) return;
  reason.closest("details").open = true;
  reason.focus();
}

let reachedByKey = null;
function goToApprove() {
  reachedByKey = document.querySelector("button[value=approve]");
  reachedByKey?.focus();
}

const shortcuts = new Map([
  ["j", () => step(1)],
  ["k", () => step(-1)],
  ["/", () => document.querySelector("[type=search], [data-search]")?.select()],
  ["n", () => document.querySelector(".scope input").select()],
  ["a", goToApprove],
  ["r", writeRejection],
  ["t", () => document.getElementById("theme").click()],
  ["?", () => document.getElementById("keys").togglePopover()],
  ...[...document.querySelectorAll(".bar nav a")].map((link, place) => [String(place + 1), () => link.click()]),
]);

addEventListener("keydown", (event) => {
  // Someone who goes on typing believes that they are in a box, and their next space must not approve.
  if (event.target.id && event.target.id === reachedByKey?.id && event.key.length === 1) event.target.blur();
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape") event.target.blur();
  } else if (shortcuts.has(event.key) && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    shortcuts.get(event.key)();
  }
});

// Whoever opens a form begins to type.
addEventListener("click", (event) => {
  const details = event.target.closest(".asks > summary")?.parentElement;
  if (!details || details.open) return;
  event.preventDefault();
  details.open = true;
  details.querySelector("textarea, select")?.focus();
});

// Picking a namespace from the list goes there without Enter.
document.querySelector(".scope input").addEventListener("change", (event) => event.target.form.submit());
