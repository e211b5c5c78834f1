// The server is always asked first. With no answer, the last picks are shown from the cache.

const CACHE = "nextpour";
const PICKS = "/picks", OFFLINE = "/offline";
const FILES = ["app.css", "app.js", "outbox.js", "icon.svg"].map((name) => `/static/${name}`);
const PATIENCE = 6000; // milliseconds, since a weak signal hangs rather than fails

addEventListener("install", (event) => {
  skipWaiting();
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll([PICKS, OFFLINE, ...FILES])));
});

addEventListener("activate", (event) => event.waitUntil(clients.claim()));

addEventListener("fetch", (event) => {
  const { request } = event, url = new URL(request.url);
  if (request.method !== "GET" || url.pathname.startsWith("/profile/export")) return;
  const isPicks = url.pathname === PICKS && Number(url.searchParams.get("page") ?? 1) === 1;
  if (isPicks || FILES.includes(url.pathname)) event.respondWith(freshOrKept(event, url.pathname));
  else if (request.mode === "navigate") event.respondWith(fetch(request).catch(() => instead(url)));
});

async function freshOrKept(event, path) {
  const cache = await caches.open(CACHE);
  const fresh = fetch(event.request).then(async (response) => {
    if (response.ok) await cache.put(path, response.clone()).catch(() => {});
    return response;
  });
  event.waitUntil(fresh.catch(() => {}));
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE));
  const response = await Promise.race([fresh, late]).catch(() => {});
  // 502 to 504 are a proxy's answers for a server that is down.
  if (response && ![502, 503, 504].includes(response.status)) return response;
  return (await (path === PICKS ? lastPicks() : cache.match(path))) ?? fresh;
}

async function lastPicks() {
  const kept = await caches.match(PICKS);
  if (!kept) return undefined;
  const html = (await kept.text()).replace("<body", "<body data-offline");
  return new Response(html, { headers: kept.headers });
}

function instead(url) {
  return url.pathname === "/" ? Response.redirect(PICKS) : caches.match(OFFLINE);
}
