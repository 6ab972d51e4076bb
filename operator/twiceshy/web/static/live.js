// Keeps the page current: fetches each [data-follow] address, and swaps in the [data-live] parts that changed.
"use strict";
const PATIENCE_MS = 30000;
const served = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));
const troubles = new Map();

// A click is lost if what it began on is replaced before it ends.
let pressed = null;
addEventListener("pointerdown", (event) => (pressed = event.target));
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => setTimeout(() => (pressed = null)));

function swap(part, fresh) {
  if (part.contains(pressed)) return;
  const selection = getSelection();
  const isSelected = !selection.isCollapsed && part.contains(selection.anchorNode);
  // A new box would have lost the caret, and a new list would be closed.
  const isFilledIn = part.contains(document.activeElement) && document.activeElement.matches("textarea, select, input");
  if (served.get(part.id) === fresh.innerHTML || ((isSelected || isFilledIn) && part.id !== "plans")) return;
  served.set(part.id, fresh.innerHTML);

  const focused = part.contains(document.activeElement) ? document.activeElement.id : "";
  const kept = [...part.querySelectorAll("details[id], textarea[id], select[id], input[id]")];
  const inUse = part.contains(document.activeElement) ? document.activeElement.form : null;
  part.replaceChildren(...fresh.childNodes);
  for (const old of kept) {
    const now = document.getElementById(old.id);
    if (now) Object.assign(now, { open: old.open, value: old.value, checked: old.checked });
    else if (old.matches("textarea") && (old.value || old.form === inUse)) keep(old, old.form === inUse);
  }
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

async function refresh(url) {
  let page, answer;
  try {
    answer = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) });
    page = new DOMParser().parseFromString(await answer.text(), "text/html");
  } catch {
    return "twiceshy ui does not answer.";
  }
  if (answer.redirected) return "The cluster no longer has this Incident.";
  if (!answer.ok) return (page.getElementById("problem") ?? page.body).textContent;
  if (page.title) document.title = page.title;
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const part = document.getElementById(fresh.id);
    // These have an address of their own, and the page holds only their placeholder.
    if (part && !(page.title && ["charts", "dependencies"].includes(fresh.id))) swap(part, fresh);
  }
  return "";
}

async function follow({ follow: url, every, atOnce }) {
  for (let isFirst = true; ; isFirst = false) {
    if (!isFirst || atOnce === undefined) await new Promise((wake) => setTimeout(wake, every * 1000));
    troubles.set(url, await refresh(url));
    const trouble = [...troubles.values()].find(Boolean) ?? "";
    const banner = document.getElementById("stale");
    const said = trouble && `Not updating, so this may be out of date. ${trouble}`;
    if (banner.textContent !== said) Object.assign(banner, { textContent: said, hidden: !said });
  }
}

for (const part of document.querySelectorAll("[data-follow]")) follow({ ...part.dataset });

// Going back to a page must not find its forms still waiting.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// A second click would only be refused, or would open a second Incident.
addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
  if (form.dataset.busy) form.querySelector("button").textContent = form.dataset.busy;
});
