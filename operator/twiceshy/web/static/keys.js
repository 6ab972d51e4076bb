// Keyboard shortcuts. None of them decides anything: they only move the focus.
"use strict";

function step(by) {
  const rows = [...document.querySelectorAll("a.row")];
  const at = rows.indexOf(document.activeElement);
  rows[at < 0 ? 0 : at + by]?.focus();
}

function writeRejection() {
  const reason = document.querySelector("#plans textarea[name=reason]");
  if (reason) reason.closest("details").open = true;
  (reason ?? document.querySelector("#kept > :last-child textarea"))?.focus();
}

const WORD_GAP_MS = 1500;
let reachedByKey = null;
let lastLetterAt = -Infinity;

function goToApprove(event) {
  // The last letter of "a bad idea", followed by Enter, must not approve.
  if (event.timeStamp - lastLetterAt < WORD_GAP_MS) return;
  reachedByKey = document.querySelector("button[value=approve]");
  (reachedByKey ?? document.querySelector("#changed input"))?.focus();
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
    return;
  }
  if (event.key.length !== 1 || event.ctrlKey || event.metaKey || event.altKey) return;
  // Until a change is confirmed, keys may be meant for what was there before, and must not lead off the page.
  if (shortcuts.has(event.key) && (!document.getElementById("changed") || "ar".includes(event.key))) {
    event.preventDefault();
    shortcuts.get(event.key)(event);
  }
  lastLetterAt = event.timeStamp;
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
