// Conveniences only: every page works without this file.

navigator.serviceWorker?.register("/worker.js").catch(() => {});

for (const input of document.querySelectorAll("input[type=file]")) {
  input.addEventListener("change", () => {
    const limit = Number(input.dataset.megabytes);
    const bytes = [...input.files].reduce((sum, file) => sum + file.size, 0);
    input.setCustomValidity(bytes > limit * 1e6 ? `That is over the limit of ${limit} MB.` : "");
    if (!input.files.length) return;
    input.form.requestSubmit();
    // A choice that was refused must not block the form's other ways in.
    if (!input.validity.valid) setTimeout(() => (input.value = "", input.setCustomValidity("")), 4000);
  });
}

// Saving draws the page anew. What was saved stays where it was on the screen.
addEventListener("submit", ({ target: form, defaultPrevented }) => {
  if (form.method !== "post") return;
  const held = form.matches(".rate") ? form.closest("[id]") : null;
  const top = held?.querySelector(".steps").getBoundingClientRect().top;
  sessionStorage.place = JSON.stringify({ path: location.pathname, y: scrollY, id: held?.id, top });
  if (defaultPrevented) return;
  form.setAttribute("aria-busy", "true");
  const note = form.querySelector("[data-busy]");
  if (note) note.textContent = note.dataset.busy;
});

const place = JSON.parse(sessionStorage.place ?? "{}");
const outcome = document.querySelector("[data-announce]");
delete sessionStorage.place;
if (place.path === location.pathname && outcome?.matches(".toast")) {
  const restore = () => {
    const steps = document.getElementById(place.id)?.querySelector(".steps");
    if (steps?.checkVisibility()) scrollBy(0, steps.getBoundingClientRect().top - place.top);
    else scrollTo(0, place.y);
  };
  restore();
  addEventListener("load", restore); // after the browser's own jump to the anchor
}

// Screen readers do not announce what is already on a page when it loads. A reload drops it.
if (outcome) {
  addEventListener("load", () => outcome.focus({ preventScroll: outcome.matches(".toast") }));
  const close = outcome.querySelector("[data-close]");
  if (close) history.replaceState(null, "", close.href);
  close?.addEventListener("click", (event) => {
    event.preventDefault();
    outcome.remove();
  });
}

// The Back button restores a page as it was left, with its form still busy.
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    button.parentElement.querySelector("input").select();
    // The newer clipboard API is absent over plain HTTP, which is how a home network serves this.
    if (document.execCommand("copy")) button.textContent = "Copied";
  });
}

// A profile's link carries its key after the #, which browsers never send to any server.
const key = document.querySelector("#key");
if (key && location.hash) {
  key.value = location.hash.slice(1);
  key.closest("label").hidden = true;
  history.replaceState(null, "", location.pathname);
}
