// The pages work without this. It keeps them current, and asks a form's question without loading a page for it.
const offline = document.getElementById("offline");
// Nothing moves under a press. It has a limit, since the end of a press may never be reported.
let pressEndsAt = 0;
addEventListener("pointerdown", () => (pressEndsAt = performance.now() + 2000));
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (pressEndsAt = performance.now() + 200));

// While an answer is awaited, the page keeps its token, so that another press counts as the same one.
let hasSentAForm = false;
addEventListener("pageshow", (event) => event.persisted && location.reload());

// Replaces only what differs, so that focus and selected text stay wherever nothing has changed.
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  // A form is replaced whole, or a button that has the focus could turn into another.
  if (!isAlike(old, fresh) || old.nodeName === "FORM") return old.replaceWith(fresh);
  const [olds, freshes] = [old, fresh].map((node) => [...node.childNodes]);
  if (olds.length === freshes.length) return olds.forEach((child, index) => update(child, freshes[index]));
  // Something has come or gone, such as a progress bar. What stands before it is kept.
  while (olds.length && freshes.length && isAlike(olds[0], freshes[0])) update(olds.shift(), freshes.shift());
  olds.forEach((child) => child.remove());
  old.append(...freshes);
}

const isAlike = (one, other) => one.cloneNode().isEqualNode(other.cloneNode());

function show(live, fresh) {
  for (const open of live.querySelectorAll("details[open]")) fresh.ownerDocument.getElementById(open.id)?.setAttribute("open", "");
  // A page's token is new each time, which is no reason to replace its forms.
  const pageToken = (hasSentAForm ? live : fresh).querySelector("[name=once]")?.value;
  for (const one of [live, fresh]) for (const input of one.querySelectorAll("[name=once]")) input.value = pageToken ?? input.value;
  live.dataset.seconds = fresh.dataset.seconds;
  const focused = document.activeElement;
  update(live, fresh);
  if (focused.isConnected) return;
  // What a control is part of tells it from others with the same label.
  const owner = (control) => control.form?.outerHTML ?? control.closest("details")?.id;
  const controls = [...document.querySelectorAll("[data-seconds] :is(a, button, summary)")];
  controls.find((one) => one.isEqualNode(focused) && owner(one) === owner(focused))?.focus({ preventScroll: true });
}

async function refresh(id) {
  // A part that is refreshed seldom is slow to make.
  const signal = AbortSignal.timeout(Math.max(15, document.getElementById(id).dataset.seconds) * 1000);
  const reply = await fetch(location.href, { headers: { "X-Refresh": id }, signal });
  // The session has ended, or what the page was about is gone. The server says which.
  if ([401, 404].includes(reply.status)) return location.reload();
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  const [live, fresh] = [document, page].map((one) => one.getElementById(id));
  if (!fresh) return showOffline();
  offline.hidden = true;
  if (performance.now() < pressEndsAt) return;
  document.title = page.title;
  show(live, fresh);
}

function showOffline() {
  offline.hidden = false;
  document.title = "Out of date";
}

// A tab in the background goes on too, more slowly, since its title is still seen.
const HIDDEN_SECONDS = 60;
// Each part of a page that has `data-seconds` is refreshed at its own pace.
function keepCurrent({ id }) {
  let timer = null;
  function wait(seconds = Number(document.getElementById(id).dataset.seconds)) {
    if (!seconds) return;
    timer = setTimeout(async () => {
      timer = null;
      await refresh(id).catch(showOffline);
      wait();
    }, (document.hidden ? Math.max(HIDDEN_SECONDS, seconds) : seconds) * 1000);
  }
  wait();
  document.addEventListener("visibilitychange", () => {
    if (document.hidden || timer === null) return;
    clearTimeout(timer);
    wait(0.01);
  });
}
document.querySelectorAll("[data-seconds]").forEach(keepCurrent);

// The second click of a double click may land on the next page, where another button stands.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form button")) event.preventDefault();
});

addEventListener("submit", (event) => {
  const question = event.target.elements.ask?.value;
  if (question && !confirm(question)) event.preventDefault();
  hasSentAForm ||= !event.defaultPrevented;
});
addEventListener("formdata", (event) => event.formData.delete("ask"));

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
