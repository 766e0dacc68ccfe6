
// A setup's form is sent after each change, one request at a time, and its preview is replaced by the answer's.
let previewing = null;
let hasChanged = false;

function previewSoon() {
  hasChanged = true;
  previewing ??= previewUntilCurrent().finally(() => (previewing = null));
}

async function previewUntilCurrent() {
  document.getElementById("preview").setAttribute("aria-busy", "true");
  while (hasChanged) {
    hasChanged = false;
    await preview().catch(() => (offline.hidden = false));
  }
}

async function preview() {
  const form = document.getElementById("choices");
  const body = new URLSearchParams(new FormData(form));
  const reply = await fetch(form.action, { method: "POST", body, headers: { "X-Refresh": "1" } });
  const isElsewhere = reply.url !== form.action; // as when another tab has saved the setup
  if (isElsewhere || [401, 403, 404].includes(reply.status)) return location.reload();
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  const fresh = page.getElementById("choices");
  offline.hidden = Boolean(fresh);
  if (!fresh) return;
  if (fresh.dataset.version !== form.dataset.version) {
    // The file reads differently now, so the lists have other columns.
    const focused = document.activeElement.id;
    for (const open of form.querySelectorAll("details[open]")) page.getElementById(open.id)?.setAttribute("open", "");
    form.replaceWith(fresh);
    document.getElementById(focused)?.focus();
  } else {
    const added = [...fresh.querySelectorAll("[data-row]")].filter((row) => !document.getElementById(row.id));
    for (const row of added) document.getElementById(row.dataset.row).append(row);
  }
  if (!hasChanged) document.getElementById("preview").replaceWith(page.getElementById("preview"));
}

addEventListener("change", ({ target }) => target.closest("#choices") && previewSoon());

// A form that takes a while is sent once, however often it is pressed, and not before the preview's last request.
addEventListener("submit", async (event) => {
  const form = event.target;
  if (event.defaultPrevented || !("once" in form.dataset)) return;
  if (event.submitter?.id === "update") {
    event.preventDefault();
    document.getElementById("preview").scrollIntoView({ block: "nearest" });
  } else if (previewing) {
    event.preventDefault();
    const value = event.submitter.value;
    await previewing;
    document.querySelector(`#choices button[value="${value}"]`).click();
  } else if (form.ariaBusy) {
    event.preventDefault();
  } else {
    form.ariaBusy = "true";
  }
});
addEventListener("pageshow", () => document.querySelectorAll("form[aria-busy]").forEach((form) => (form.ariaBusy = null)));
