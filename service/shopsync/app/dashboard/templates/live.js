// The pages work without this. It keeps them current, and asks before what is hard to take back.
const offline = document.getElementById("offline");
let isPressing = false;
addEventListener("pointerdown", () => (isPressing = true));
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => setTimeout(() => (isPressing = false), 200));

async function refresh() {
  const reply = await fetch(location.href, { headers: { "X-Refresh": "1" }, signal: AbortSignal.timeout(15000) });
  if (reply.status === 401) return location.reload();
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  const [live, fresh] = [document, page].map((one) => one.getElementById("live"));
  offline.hidden = Boolean(fresh);
  if (!fresh || isPressing || live.querySelector(":focus-visible") || !getSelection().isCollapsed) return;
  for (const open of live.querySelectorAll("details[open]")) page.getElementById(open.id)?.setAttribute("open", "");
  document.title = page.title;
  live.replaceWith(fresh);
}

function keepCurrent() {
  const seconds = Number(document.getElementById("live")?.dataset.seconds);
  if (!seconds) return;
  setTimeout(async () => {
    if (!document.hidden) await refresh().catch(() => (offline.hidden = false));
    keepCurrent();
  }, seconds * 1000);
}
keepCurrent();

addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.querySelector("[data-bytes]")?.addEventListener("change", ({ target }) => {
  target.setCustomValidity(target.files[0]?.size > Number(target.dataset.bytes) ? "This file is too large." : "");
});

// A fragment is never sent to a server, so the demo's link can carry its token there.
const token = new URLSearchParams(location.hash.slice(1)).get("token");
if (token) {
  history.replaceState(null, "", location.pathname);
  const form = document.getElementById("sign-in");
  if (form && window.opener === null && !document.referrer) {
    form.elements.token.value = token;
    form.submit();
  }
}
