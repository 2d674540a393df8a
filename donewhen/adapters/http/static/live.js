// Pages work without this. It shows times as local ones, and renders the page again when the log grows.
const GAP_MS = 500, TICK_MS = 30_000;
const FORMS = {
  day: { dateStyle: "medium", timeStyle: "short" },
  clock: { timeStyle: "medium", hourCycle: "h23" },
};
const UNITS = [["day", 86_400], ["hour", 3600], ["minute", 60]];

function ago(date) {
  const seconds = (Date.now() - date) / 1000;
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? [];
  return unit ? new Intl.RelativeTimeFormat("en").format(-Math.floor(seconds / size), unit) : "just now";
}

function showTimes() {
  for (const time of document.querySelectorAll("time")) {
    const date = new Date(time.dateTime), form = time.dataset.form;
    time.title = date.toLocaleString();
    time.textContent = form === "ago" ? ago(date) : date.toLocaleString(undefined, FORMS[form]);
  }
}

// What the reader has opened, scrolled or focused stays so.
function replaceContent(page) {
  const focused = document.activeElement?.id;
  const before = [...document.querySelectorAll("details")].map(
    (details) => [details.id, details.open, details.querySelector("pre")?.scrollTop],
  );
  document.getElementById("content").replaceWith(page.getElementById("content"));
  document.title = page.title;
  for (const [id, open, top] of before) {
    const details = document.getElementById(id);
    details?.toggleAttribute("open", open);
    details?.querySelector("pre")?.scrollTo({ top });
  }
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  showTimes();
}

function follow(url) {
  const light = document.getElementById("live");
  const say = (text) => { light.textContent = light.dataset.state = text; };
  let source, stale = false, pressing = false;

  function connect() {
    source = new EventSource(url);
    source.onopen = () => say("Live");
    source.onmessage = () => { stale = true; };
    source.onerror = () => say("Offline");
  }

  async function refresh() {
    const reply = await fetch(location.href, { headers: { Accept: "text/html" } });
    if (reply.status === 401) return location.reload();
    if (!reply.ok) throw new Error(reply.statusText);
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    url = page.body.dataset.stream;
    if (pressing || !getSelection().isCollapsed) stale = true;  // or the click or the selection would be lost
    else replaceContent(page);
    if (source.readyState === EventSource.CLOSED) connect();
  }

  async function loop() {
    if (stale && !document.hidden) {
      stale = false;
      await refresh().catch(() => say("Offline"));
    }
    setTimeout(loop, GAP_MS);
  }

  for (const type of ["pointerdown", "pointerup", "pointercancel"]) {
    addEventListener(type, () => { pressing = type === "pointerdown"; });
  }
  // A browser allows six connections to one server, so tabs in the background give theirs up.
  addEventListener("visibilitychange", () => { source.close(); stale = true; });
  setInterval(() => { stale = true; }, TICK_MS);
  connect();
  if (document.hidden) source.close();
  loop();
}

showTimes();
if (document.body.dataset.stream) follow(document.body.dataset.stream);
