// Keeps a page up to date. The server draws everything; this only asks again and swaps the parts that differ.

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function load(url) {
  const response = await fetch(url, { signal: AbortSignal.timeout(30_000) });
  // A 404 is a page too: the cluster has gone.
  if (!response.ok && response.status !== 404) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// swap leaves a part alone unless it has changed, and keeps the keyboard's place and what has been unfolded.
function swap(part, fresh) {
  if (!fresh) return;
  for (const open of part.querySelectorAll("details[open]")) fresh.querySelector(`#${open.id}`)?.setAttribute("open", "");
  if (part.innerHTML === fresh.innerHTML) return;
  const stops = () => [...part.querySelectorAll("a, button, summary, [tabindex]")];
  const name = (stop) => stop.id || stop.getAttribute("href") || stop.parentElement.id;
  const place = stops().indexOf(document.activeElement);
  const focused = place >= 0 && name(document.activeElement);
  const chosen = part.value;
  part.replaceChildren(...fresh.childNodes);
  if (part.matches("select")) part.value = chosen;
  if (place >= 0) (stops().find((stop) => focused && name(stop) === focused) ?? stops()[place])?.focus({ preventScroll: true });
}

let asked = 0;

async function refresh() {
  const turn = ++asked;
  const fresh = await load(location.href);
  if (turn !== asked) return; // The filter has changed meanwhile.
  const main = document.querySelector("main");
  if (main.dataset.page !== fresh.querySelector("main").dataset.page) {
    main.replaceWith(fresh.querySelector("main"));
    document.title = fresh.title;
    return refresh();
  }
  for (const part of document.querySelectorAll("[data-live]")) swap(part, fresh.getElementById(part.id));
  document.body.dataset.changes = fresh.body.dataset.changes;
  refreshSlowPart();
}

// The runs come from Temporal, which must not hold up the rest.
let slow = "idle";

async function refreshSlowPart() {
  const part = document.querySelector("[data-src]");
  if (!part) return;
  if (slow !== "idle") return (slow = "again");
  slow = "busy";
  try {
    swap(part, (await load(part.dataset.src)).getElementById(part.id));
  } catch {
    // The main loop reports a lost connection.
  }
  await sleep(1000);
  const again = slow === "again";
  slow = "idle";
  // A run ends a moment after its config says so.
  if (again || (part.querySelector("[data-open]") && !document.hidden)) refreshSlowPart();
}

async function follow() {
  const lost = document.getElementById("lost");
  refreshSlowPart();
  for (;;) {
    // A browser has only six connections for a host, so a tab that nobody sees holds none.
    while (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    try {
      if (lost.hidden) await load(document.body.dataset.changes);
      await refresh();
      lost.hidden = true;
    } catch {
      lost.hidden = false;
    }
    await sleep(lost.hidden ? 200 : 2000);
  }
}

function filterAsTyped(form) {
  const apply = (event) => {
    event.preventDefault();
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
    refresh().catch(() => {}); // The main loop reports a lost connection.
  };
  form.addEventListener("input", apply);
  form.addEventListener("submit", apply);
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && !event.target.matches("input, select")) {
      event.preventDefault();
      form.elements.q.focus();
    }
  });
}

if (document.forms.filters) filterAsTyped(document.forms.filters);
if (document.body.dataset.changes) follow();
