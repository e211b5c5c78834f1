// A rating is stored on the phone until the server has answered for it. Each has a name of its
// own, so one whose answer was lost is sent again and still counts once.

const PREFIX = "rating ";
const PATIENCE = 8000, RETRY = 15000; // milliseconds
const waiting = () => Object.keys(localStorage).filter((name) => name.startsWith(PREFIX)).sort();
let sending = Promise.resolve();

function say(text, kind = "") {
  document.querySelector(".toast")?.remove();
  const toast = Object.assign(document.createElement("div"), { className: `toast ${kind}` });
  toast.setAttribute("role", "status");
  document.querySelector("main").append(toast);
  toast.textContent = text;
}

// Sends the oldest first, and gives the last answer, or nothing if any must wait longer.
async function sendAll() {
  let answer;
  for (const name of waiting()) {
    const saved = JSON.parse(localStorage.getItem(name));
    if (!saved) continue; // another tab has sent it
    const waited = Math.max(Date.now() - saved.time, 0) / 1000;
    try {
      const response = await fetch("/rate", {
        method: "POST",
        body: new URLSearchParams({ ...saved.fields, waited }),
        headers: { Accept: "application/json" },
        signal: AbortSignal.timeout(PATIENCE),
      });
      if (response.status >= 500 || response.status === 429) throw new Error(response.statusText);
      answer = await response.json();
    } catch {
      const count = waiting().length, { said } = JSON.parse(localStorage.getItem(waiting().at(-1)));
      const others = count > 1 ? `This and ${count - 1} more` : "It";
      return say(`${said} ${others} will be sent when there is a signal.`, "waiting");
    }
    localStorage.removeItem(name);
    say(answer.detail ?? `${saved.said} It is saved.`, answer.detail ? "waiting" : "");
  }
  return answer;
}

const flush = () => (sending = sending.then(sendAll, sendAll));

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!form.matches(".rate")) return;
  const once = crypto.getRandomValues(new Uint32Array(3)).join("-"), time = Date.now();
  const fields = Object.fromEntries(new FormData(form, submitter));
  const title = form.dataset.title ?? fields.name;
  const said = fields.rating ? `You gave ${title} ${fields.rating}.` : `You have had ${title}.`;
  Object.assign(fields, { once, owner: document.body.dataset.owner });
  // If the browser has no room, this throws, and the form is sent in the ordinary way.
  localStorage.setItem(`${PREFIX}${time} ${once}`, JSON.stringify({ fields, said, time }));
  event.preventDefault();
  for (const step of form.querySelectorAll(".steps button")) {
    step.ariaCurrent = step.value === fields.rating ? "true" : null;
  }
  const answer = await flush();
  if (answer?.location && !waiting().length) location.replace(answer.location);
});

addEventListener("online", flush);
document.addEventListener("visibilitychange", flush);
setInterval(flush, RETRY);
flush();
