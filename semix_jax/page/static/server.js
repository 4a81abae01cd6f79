// Requests, and the status that they keep up to date.

export const store = Object.assign(new EventTarget(), { status: null, isOffline: false });

const OFFLINE =
  "The page cannot reach semix, so nothing more can be saved. Earlier answers are safe. " +
  "Run `semix label` again, and open the address that it prints.";

async function request(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => null);
  store.isOffline = !response || response.status === 403;
  if (store.isOffline) throw new Error(OFFLINE);
  const body = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(body.problem ?? "semix met a fault. The terminal shows more.");
  const status = path === "status" ? body : body.status;
  if (status && status.revision >= (store.status?.revision ?? 0)) {
    store.status = status;
    store.dispatchEvent(new Event("status"));
  }
  return body;
}

export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const get = (path, query) => request(address(path, query));

export function post(path, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return request(path, { method: "POST", headers, body: JSON.stringify(body) });
}

/** Returns a `get` whose promise never settles if a later call has overtaken it. */
export function latest(path) {
  let calls = 0;
  return (query) => {
    const call = ++calls;
    return new Promise((resolve, reject) => {
      const ifLast = (settle) => (outcome) => call === calls && settle(outcome);
      get(path, query).then(ifLast(resolve), ifLast(reject));
    });
  };
}

export const className = (id) => store.status.classes.find((own) => own.id === id)?.name ?? "";
