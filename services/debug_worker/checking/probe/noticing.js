/* What a visitor could notice of the page, as digests that are equal when nothing is different. */

// A larger page takes too long to compare, and its controls are taken to work.
const MAX_COMPARED_ELEMENTS = 1500;
const LOOKS = `color background-color background-image background-position background-size opacity
  visibility transform rotate scale filter backdrop-filter border-color border-width border-style
  border-radius box-shadow outline font-family font-size font-weight font-style letter-spacing
  text-decoration text-shadow text-transform text-align clip-path z-index fill stroke stroke-width
  stroke-dasharray stroke-dashoffset mix-blend-mode mask-image object-fit list-style-type
  cursor perspective accent-color animation-name animation-duration animation-play-state`.split(/\s+/);
const FOCUS_LOOKS = new Set(["outline", "box-shadow"]);

function hashOf(text, hash = 0) {
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  return hash;
}

// All that is noticed without being on the page: sounds, dialogs, the clipboard and so on.

const senses = { heard: 0, stored: 0, analyses: false };
// The Tester's browser is silent, and so a picture of its sound stands still.
spy(BaseAudioContext.prototype, "createAnalyser", () => (senses.analyses = true));
const sense = (...facts) => {
  const simple = facts.filter((fact) => /^(string|number|boolean)$/.test(typeof fact));
  senses.heard = hashOf(simple.join(), senses.heard + 1);
};
for (const name of ["setItem", "removeItem", "clear"])
  spy(Storage.prototype, name, () => (senses.stored += 1));
spy(IDBDatabase.prototype, "transaction", () => ((senses.stored += 1), (outside.effects += 1)));
for (const [owner, ...names] of [
  [AudioParam.prototype, "setValueAtTime", "setTargetAtTime"],
  [AudioParam.prototype, "linearRampToValueAtTime", "exponentialRampToValueAtTime"],
  [AudioScheduledSourceNode.prototype, "stop"],
  [window.AudioNode.prototype, "disconnect"],
  [window.AudioContext.prototype, "suspend", "close"],
  [window.SpeechSynthesis?.prototype, "cancel", "pause", "resume"],
  [window.Clipboard?.prototype, "writeText", "readText", "read"],
  [window.Navigator.prototype, "vibrate"],
  [window.Geolocation?.prototype, "getCurrentPosition", "watchPosition"],
  [window.MediaDevices?.prototype, "getUserMedia", "getDisplayMedia"],
  [(window.SpeechRecognition ?? window.webkitSpeechRecognition)?.prototype, "start"],
  [window.Notification, "requestPermission"],
  [HTMLCanvasElement.prototype, "toBlob", "toDataURL"],
  [HTMLInputElement.prototype, "showPicker", "select"],
  [Document.prototype, "execCommand"],
  [Worker.prototype, "postMessage"],
  [window, "alert", "confirm"],
]) {
  for (const name of names) spy(owner, name, (_, first) => sense(name, first));
}
for (const [owner, ...names] of [
  [AudioParam.prototype, "value"],
  [window.OscillatorNode.prototype, "type"],
  [HTMLMediaElement.prototype, "volume", "muted", "currentTime", "playbackRate", "loop", "src"],
  [window.SpeechSynthesisUtterance?.prototype, "rate", "pitch", "volume", "lang"],
]) {
  for (const name of owner ? names : [])
    spyOnProperty(owner, name, "set", (_, value) => sense(name, value));
}
spy(window.SpeechSynthesis?.prototype, "speak", (_, words) => sense(words?.text));
spy(HTMLElement.prototype, "click", (element) => is(element, "a, input") && sense("picker"));
// On a phone, the keyboard comes up.
spy(HTMLElement.prototype, "focus", (element) => press.on && is(element, "input, textarea") && sense("focus"));
for (const name of ["scrollTop", "scrollLeft"])
  spyOnProperty(Element.prototype, name, "set", (element, to) => element[name] !== to && sense(to));
// The browser's own message on a form that is filled in wrongly.
listen(window, "invalid", () => sense("invalid"));

// What is stored is not noticed until it shows.
const sensed = () => `${senses.heard} ${outside.effects - senses.stored}`;

// What is on the page

/* But for those of the field `used`, and of the radio buttons that go with it. */
const fieldValues = (used) =>
  all("input, textarea, select")
    .filter((field) => field !== used && !(field.type === "radio" && field.name === used?.name))
    .map(({ value, checked, type }) => `${type} ${value} ${checked}`)
    .join();

/* Cheap, and enough to tell that most controls work. */
const wording = (used) => hashOf(`${document.title} ${document.body?.innerText} ${fieldValues(used)}`);

function looksOf(element, isFocused) {
  const style = styleOf(element);
  const [box, around] = [element, element.parentElement ?? element].map((node) =>
    node.getBoundingClientRect(),
  );
  const place = [box.width, box.height, box.left - around.left, box.top - around.top];
  // Where a fixed element lies in its parent depends on how far the page is scrolled.
  if (style.position === "fixed") place.splice(2, 2, box.left, box.top);
  if (style.position === "sticky" || !element.parentElement) place.length = 2;
  const styles = [style];
  for (const pseudo of ["::before", "::after"]) {
    const extra = styleOf(element, pseudo);
    if (extra.content === "none") continue;
    styles.push(extra);
    place.push(hashOf(extra.content + extra.width + extra.height + extra.inset));
  }
  const names = isFocused ? LOOKS.filter((name) => !FOCUS_LOOKS.has(name)) : LOOKS;
  return [
    place.map(Math.round),
    styles.map((each) => names.map((name) => each.getPropertyValue(name))),
    [...element.childNodes].map((node) => (node.nodeType === 3 ? node.data : "")).join(""),
    element.ownerSVGElement && [...element.attributes].map(({ value }) => value),
    is(element, "progress, meter") && element.value,
    [element.src, element.placeholder, element.disabled, element.title],
  ].join();
}

/* The kit lights up its buttons under a finger, whether or not anything comes of it. */
const isCompared = (element) => !ofTheHouse(element) && !element.closest(".kit-dpad");

/* Of all that is rendered, but for canvases and what fields hold. Focus rings are left out. */
function appearance(focused = []) {
  let hash = hashOf(document.title);
  for (const element of [document.documentElement, document.body, ...everyElement()]) {
    const options = { opacityProperty: true, visibilityProperty: true };
    if (!element?.checkVisibility(options) || !isCompared(element)) continue;
    if (!element.closest(".kit-pressed, .kit-actions button"))
      hash = hashOf(looksOf(element, focused.includes(element)), hash);
    else hash = hashOf(element.textContent, hash);
  }
  // One that has only just begun has changed nothing yet.
  for (const { effect, playState } of document.getAnimations())
    if (effect.target?.checkVisibility() && isCompared(effect.target))
      if (!focused.includes(effect.target) && !effect.target.closest(".kit-actions"))
        hash = hashOf(placeOf(effect.target) + playState, hash);
  return hash;
}

function pixels() {
  let hash = 0;
  for (const canvas of shownCanvases()) {
    const { context, flat } = pictures.get(canvas) ?? {};
    if (!flat || !canvas.width || !canvas.height) continue;
    const { data } = getImageData.call(context, 0, 0, canvas.width, canvas.height);
    const words = new Uint32Array(data.buffer);
    for (let at = 0; at < words.length; at++) hash = Math.imul(hash ^ words[at] ^ (hash >>> 15), 16777619);
  }
  return hash;
}

/* Whether the page shows something that cannot be read back: WebGL, a frame, a film. */
function isOpaque() {
  if (senses.analyses) return true;
  const isForeign = (canvas) => pictures.has(canvas) && !pictures.get(canvas).flat;
  if (shownCanvases().some(isForeign) || all("iframe, video, object, embed").some(isShown)) return true;
  return document.getElementsByTagName("*").length > MAX_COMPARED_ELEMENTS;
}
