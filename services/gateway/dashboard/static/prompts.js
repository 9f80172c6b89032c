// Steps through router, mode, modules and tools. A build repeats the last three for each call.

const STEP_MS = 1600;
const STAGES = ["router", "mode", "module", "tool"];
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const [back, play, step, narration] = ["back", "play", "step", "narration"].map((id) =>
  document.getElementById(id),
);

const calls = all("[data-call]").map((row) => ({
  row,
  role: row.dataset.call,
  parts: all("[data-part]", row).map((segment) => segment.dataset.part),
}));
const steps = [
  { stage: "router", call: calls[0] },
  ...calls.flatMap((call) => STAGES.slice(1).map((stage) => ({ stage, call }))),
];
let at, timer;

function chosen(call, kind) {
  return call.parts.filter((id) => id.startsWith(`${kind}-`));
}

function tell({ stage, call }) {
  if (stage === "router") return document.getElementById("decision").textContent;
  if (stage === "mode") return `Call ${calls.indexOf(call) + 1} of ${calls.length} is made as ${call.role}.`;
  const count = chosen(call, stage).length;
  if (stage === "module") return `Its prompt is made of ${count} of the modules. Pick any to read it.`;
  return count ? `It may call ${count} of the tools, and sees no others.` : "It is given no tools.";
}

function show(index) {
  at = index;
  const { stage, call } = steps[at];
  const reached = (name) => STAGES.indexOf(name) <= STAGES.indexOf(stage);
  const sent = (id) => call.parts.includes(id) && reached(id.split("-")[0]);
  for (const panel of all("[data-stage]")) {
    const name = panel.dataset.stage;
    panel.classList.toggle("reached", reached(name));
    panel.ariaCurrent = name === stage ? "step" : null;
    const tally = panel.querySelector("[data-tally]");
    const of = all("[data-opens]", panel).length;
    if (tally) tally.textContent = reached(name) ? `${chosen(call, name).length} of ${of}` : "";
  }
  for (const chip of all("[data-role]")) {
    chip.classList.toggle("lit", reached("mode") && chip.dataset.role === call.role);
  }
  for (const chip of all("[data-opens]")) {
    chip.ariaDescription = chip.classList.toggle("lit", sent(chip.dataset.opens)) ? "sent" : null;
  }
  for (const each of calls) {
    for (const segment of all("[data-part]", each.row)) {
      const earlier = calls.indexOf(each) < calls.indexOf(call);
      segment.classList.toggle("ahead", !earlier && !(each === call && sent(segment.dataset.part)));
    }
  }
  narration.dataset.step = `${at + 1}/${steps.length}`;
  narration.textContent = tell(steps[at]);
}

/** On a phone the stages are stacked, and the one in hand may be out of sight. */
function move(by) {
  show((at + by + steps.length) % steps.length);
  document.querySelector("[aria-current=step]").scrollIntoView({ block: "nearest" });
}

function pause() {
  clearInterval(timer);
  timer = null;
  play.textContent = "Play";
}

function advance() {
  move(1);
  if (at === steps.length - 1) pause();
}

function byHand(action) {
  return () => {
    pause();
    action();
  };
}

if (calls.length) {
  back.addEventListener("click", byHand(() => move(-1)));
  step.addEventListener("click", byHand(() => move(1)));
  play.addEventListener("click", () => {
    if (timer) return pause();
    play.textContent = "Pause";
    timer = setInterval(advance, STEP_MS);
    advance();
  });
  for (const chip of all("[data-role]")) {
    const last = steps.findLastIndex(({ call }) => call.role === chip.dataset.role);
    chip.addEventListener("click", byHand(() => show(last)));
  }
  for (const chip of all("[data-opens]")) {
    const sheet = document.getElementById(chip.dataset.opens);
    chip.addEventListener("click", byHand(() => sheet.showModal()));
    sheet.addEventListener("click", (event) => event.target === sheet && sheet.close());
  }
  show(steps.length - 1);
}
