// The reader's place, which is kept in the URL: `#view=conversation&call=17&search=refund`.
// So a reload keeps it, Back returns to the one before, and a link can name a call.

const VIEWS = data.diff ? ["timeline", "conversation", "diff"] : ["timeline", "conversation"];

/** `call` is a `seq` as text, and belongs to the old run if `isOld`. */
const place = { view: "", isOld: false, call: "", search: "", onlyChanges: false, isTrueScale: false };
let isKeyRepeating = false;

function placeInUrl() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const firstView = data.diff ? "diff" : "timeline";
  return {
    view: VIEWS.includes(fields.get("view")) ? fields.get("view") : firstView,
    isOld: Boolean(data.diff) && fields.get("run") === "old",
    call: fields.get("call") ?? "",
    search: fields.get("search") ?? "",
    onlyChanges: fields.get("only") === "changes",
    isTrueScale: fields.get("scale") === "true",
  };
}

function urlOf({ view, isOld, call, search, onlyChanges, isTrueScale }) {
  const fields = { view, run: isOld && "old", call, search, only: onlyChanges && "changes", scale: isTrueScale };
  return `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`;
}

/** A jump makes an entry in the browser's history. A step, such as to the next row, changes the current one. */
function writeUrl(isJump) {
  const url = urlOf(place);
  if (url === location.hash || isKeyRepeating) return;
  if (isJump) history.pushState(null, "", url);
  else history.replaceState(null, "", url);
}

/** Browsers refuse a URL that changes many times a second, so while a key is held down it waits for the release. */
function holdUrlWhileRepeating(event) {
  const wasRepeating = isKeyRepeating;
  isKeyRepeating = event.type === "keydown" && event.repeat;
  if (wasRepeating) writeUrl(false);
}

function currentRun() {
  return place.isOld ? data.runs[0] : data.runs.at(-1);
}

/** Returns the fields of the place at which an item is. A pair in the diff may have a call on one side only. */
function placeOf(item) {
  if (place.view !== "diff") return { call: String(item.calls[0].seq) };
  const [old, now] = item.calls;
  const isOld = !now || (place.isOld && Boolean(old));
  return { isOld, call: String((isOld ? old : now).seq) };
}

function isAtPlace(item) {
  const call = place.view === "diff" && !place.isOld ? item.calls[1] : item.calls[0];
  return String(call?.seq) === place.call;
}

/** Returns the `seq` that the call at the place has in the other run, or "" if it has no partner there. */
function partnerInOtherRun() {
  const [own, other] = place.isOld ? ["old", "new"] : ["new", "old"];
  return String(data.diff.rows.find((row) => String(row[own]) === place.call)?.[other] ?? "");
}
