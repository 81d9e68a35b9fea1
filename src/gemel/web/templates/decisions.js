// Saving a tab's decisions, and keeping up with those of other tabs. It knows items only by their keys.
//
// The server answers two routes:
//   GET state?digest=D     {version, digest, decisions: [{key, ...fields}]}, or 204 while the digest is still D
//   PATCH decisions/KEY    {...fields, seen: {...fields}} gives the decision, or 412 with {error, current}
const POLL_MS = 1000;
const TIMEOUT_MS = 15000;
const IDLE_MS = 2000; // without a key or a click, before the page may reload under its user

const pick = (value, fields) => Object.fromEntries(Object.keys(fields).map((field) => [field, value[field]]));
const holds = (value, fields) => JSON.stringify(pick(value, fields)) === JSON.stringify(fields);
const isUndoable = (step) => step.undoes === undefined && !step.isUndone;

export class Decisions {
  state; // the last that the server sent
  problem = ""; // why nothing can be saved just now
  #saved = new Map();
  // This tab's changes, oldest first: {key, change, seen, state, undoes, isUndone, current}.
  // The state goes from "waiting" to "saved", to "refused" until the user settles it, or to "dropped".
  #steps = [];
  #told = { text: "" };
  #queue = Promise.resolve();
  #token = new URLSearchParams(location.search).get("token");
  #digest = "";
  #isOutdated = false;
  #lastInput = -Infinity;
  #redraw = () => {};

  // `version` names the items that the page shows, and `blank` has the fields of an undecided one.
  constructor(version, blank) {
    Object.assign(this, { version, blank });
    try {
      this.#steps = JSON.parse(sessionStorage.getItem(version)) ?? [];
    } catch {} // a browser may forbid storage; then undo ends at a reload
  }

  // Resolves to the server's first state. `redraw` is called after every change.
  async start(redraw) {
    // A restarted server has a new token, which its first tab hands to those that were left open.
    const tabs = new BroadcastChannel(this.version);
    tabs.postMessage(this.#token);
    tabs.onmessage = ({ data: token }) => {
      this.#token = token;
      history.replaceState(history.state, "", `?${new URLSearchParams({ token })}${location.hash}`);
    };
    for (const type of ["keydown", "pointerdown"]) addEventListener(type, () => (this.#lastInput = performance.now()));
    addEventListener("beforeunload", (event) => {
      document.activeElement.blur(); // what is being typed becomes a change
      if (this.#unsavedSteps().length) event.preventDefault();
    });
    this.#redraw = redraw;
    const poll = () => this.refresh().finally(() => setTimeout(poll, POLL_MS));
    return poll();
  }

  saved(key) {
    return this.#saved.get(key) ?? this.blank;
  }

  // The fields of an item's changes that are "waiting" or "refused", or undefined if there are none.
  unsaved(key, state) {
    const steps = this.#steps.filter((step) => step.state === state && step.key === key);
    return steps.length ? Object.assign({}, ...steps.map((step) => step.change)) : undefined;
  }

  // The step that this tab took last, such as one that undoes another.
  get last() {
    return this.#steps.at(-1);
  }

  // The oldest step that was refused, with the `current` fields that it met.
  get refused() {
    return this.#steps.find((step) => step.state === "refused");
  }

  // `seen` is what the user means to replace: by default, what the page shows now.
  change(key, change, seen = pick({ ...this.saved(key), ...this.unsaved(key, "waiting") }, change)) {
    this.drop(key, change);
    this.#add({ key, change, seen });
  }

  // Gives up an item's refused changes to some of `fields`.
  drop(key, fields = this.blank) {
    for (const step of this.#unsavedSteps()) {
      if (step.key !== key || step.state !== "refused") continue;
      step.change = Object.fromEntries(Object.entries(step.change).filter(([field]) => !(field in fields)));
      if (!Object.keys(step.change).length) Object.assign(step, { state: "dropped", isUndone: true });
    }
    this.#changed();
  }

  get canUndo() {
    return this.#steps.some(isUndoable);
  }

  // Reverses this tab's last change by another one, and returns its key.
  undo() {
    const undoes = this.#steps.findLastIndex(isUndoable);
    if (undoes < 0) return this.tell("There is nothing to undo in this tab.");
    const step = Object.assign(this.#steps[undoes], { isUndone: true });
    this.#add({ key: step.key, change: step.seen, seen: step.change, undoes });
    return step.key;
  }

  tell(text, failed = false) {
    this.#told = { text, failed };
    this.#redraw();
  }

  // What the user most needs to know, and the key of the item that it is about.
  message() {
    const unsaved = this.#unsavedSteps();
    const refused = unsaved.find((step) => step.state === "refused");
    const count = unsaved.length ? `Not saved: ${unsaved.length} ${unsaved.length > 1 ? "changes" : "change"}. ` : "";
    const reason = this.problem || refused?.reason;
    if (reason) return { text: count + reason, failed: true, key: (refused ?? unsaved[0])?.key };
    return this.#isOutdated ? { text: "There is a newer result. This page will show it when you pause." } : this.#told;
  }

  // Any other request, once the changes before it are saved. Resolves to undefined after a failure, which it tells.
  ask(method, path) {
    return this.#inTurn(async () => {
      await this.#save();
      return this.#fetch(path, { method });
    }).catch((error) => this.tell(error.message, true));
  }

  // Resolves to the JSON of a request that need not wait for others, and that may take long.
  async call(path, body) {
    const response = await this.#fetch(path, body && { method: "POST", body: JSON.stringify(body) });
    return response.json();
  }

  // Resolves once the changes so far have been sent, whether or not they were saved.
  sent() {
    return this.#queue;
  }

  // Reads the state now, and not at the next poll.
  refresh() {
    return this.#inTurn(() => this.#sync());
  }

  address(path, query = {}) {
    return `${path}?${new URLSearchParams({ ...query, token: this.#token })}`;
  }

  // Not by a link, since browsers store a download's address, and so the token, with the file.
  async download(name) {
    const response = await this.ask("GET", name);
    if (!response) return;
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
  }

  #unsavedSteps() {
    return this.#steps.filter((step) => step.state === "waiting" || step.state === "refused");
  }

  #add(step) {
    this.#steps.push({ ...step, state: "waiting" });
    this.#told = { text: "" };
    this.#changed();
    this.#inTurn(() => this.#save()).catch((error) => this.#setProblem(error.message));
  }

  #changed() {
    try {
      sessionStorage.setItem(this.version, JSON.stringify(this.#steps));
    } catch {} // forbidden or full
    this.#redraw();
  }

  #setProblem(problem) {
    if (problem === this.problem) return;
    this.problem = problem;
    this.#redraw();
  }

  // One request at a time, so that changes are saved in order and no old state replaces a newer one.
  #inTurn(task) {
    const result = this.#queue.then(task);
    this.#queue = result.catch(() => {});
    return result;
  }

  async #fetch(path, options, query = {}) {
    const response = await fetch(this.address(path, query), { headers: { "Content-Type": "application/json" }, ...options }).catch(() => {
      throw new Error("gemel does not answer. Start it again, and leave this tab open.");
    });
    if (response.status === 403) throw new Error("gemel was started again. Open the new address that it printed.");
    if (response.ok || response.status === 412) return response;
    const answer = await response.json().catch(() => {});
    throw new Error(answer?.error ?? `gemel failed (status ${response.status}); its terminal says why.`);
  }

  async #save() {
    for (const step of this.#steps) {
      if (step.state !== "waiting") continue;
      const undone = this.#steps[step.undoes];
      if (undone?.state === "dropped") this.tell("Not undone. Another tab or program made the same change.", true);
      if (undone && undone.state !== "saved") undone.state = step.state = "dropped";
      else await this.#send(step);
      this.#changed();
    }
  }

  async #send(step) {
    const body = JSON.stringify({ ...step.change, seen: step.seen });
    const response = await this.#fetch(`decisions/${step.key}`, { method: "PATCH", body, signal: AbortSignal.timeout(TIMEOUT_MS) });
    const answer = await response.json();
    const current = response.ok ? answer : answer.current;
    if (current) this.#saved.set(step.key, current);
    this.#digest = this.problem = "";
    step.state = response.ok ? "saved" : "dropped";
    if (response.ok || (current && holds(current, step.change))) return; // another tab may have done the same
    if (step.undoes === undefined) Object.assign(step, { state: "refused", reason: answer.error, current });
    else this.tell(`Not undone. ${answer.error}`, true);
  }

  async #sync() {
    let problem = "";
    const state = await this.#readState().catch((error) => void (problem = error.message));
    await this.#save().catch((error) => (problem = error.message));
    this.#setProblem(problem);
    const isIdle = performance.now() - this.#lastInput > IDLE_MS && !document.activeElement.matches("textarea");
    if (this.#isOutdated && isIdle && !problem && !this.#unsavedSteps().length) location.reload();
    return state;
  }

  async #readState() {
    const response = await this.#fetch("state", { signal: AbortSignal.timeout(TIMEOUT_MS) }, { digest: this.#digest });
    if (response.status === 204) return;
    const state = (this.state = await response.json());
    this.#digest = state.digest;
    this.#isOutdated = state.version !== this.version;
    if (!this.#isOutdated) this.#saved = new Map(state.decisions.map((decision) => [decision.key, decision]));
    this.#redraw();
    return state;
  }
}
