// Conveniences only: every page works without this file.

for (const input of document.querySelectorAll("input[type=file]")) {
  input.addEventListener("change", () => {
    const limit = Number(input.dataset.megabytes);
    const tooLarge = input.files[0]?.size > limit * 1e6;
    input.setCustomValidity(tooLarge ? `That file is over the limit of ${limit} MB.` : "");
    if (input.files.length) input.form.requestSubmit();
  });
}

for (const form of document.querySelectorAll("form[method=post]")) {
  form.addEventListener("submit", () => {
    form.setAttribute("aria-busy", "true");
    const note = form.querySelector("[data-busy]");
    if (note) note.textContent = note.dataset.busy;
  });
}

// The Back button restores a page as it was left, with its form still busy.
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});

// A profile's link carries its key after the #, which browsers never send to any server.
const key = document.querySelector("#key");
if (key && location.hash) {
  key.value = location.hash.slice(1);
  key.closest("label").hidden = true;
  history.replaceState(null, "", location.pathname);
}

// Screen readers do not announce what is already on a page when it loads.
document.querySelector("[data-announce]")?.focus();
