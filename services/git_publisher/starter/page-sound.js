/* Sound: small synthesised effects, with a mute that every page of the site shares.
   Sound is a nicety, so nothing here ever throws. */
(() => {
  "use strict";

  const MUTE_KEY = "kit:muted";
  const VOLUME = 0.12;
  const WAVES = ["sine", "square", "triangle", "sawtooth"];

  // Each effect is a wave, then notes of [hertz, seconds, hertz to slide to].
  const EFFECTS = new Map(Object.entries({
    tap: ["triangle", [520, 0.05]],
    move: ["triangle", [260, 0.04]],
    jump: ["square", [240, 0.14, 620]],
    shoot: ["sawtooth", [880, 0.09, 220]],
    score: ["triangle", [660, 0.06], [990, 0.12]],
    hit: ["sawtooth", [170, 0.18, 50]],
    error: ["square", [160, 0.08], [120, 0.12]],
    start: ["triangle", [330, 0.08], [440, 0.08], [660, 0.14]],
    win: ["triangle", [523, 0.11], [659, 0.11], [784, 0.11], [1047, 0.35]],
    lose: ["sawtooth", [294, 0.15], [233, 0.15], [175, 0.4, 70]],
  }));

  let audio = null;
  let muted = false;
  try {
    muted = localStorage.getItem(MUTE_KEY) === "true";
  } catch {
    // With storage blocked, a mute lasts for this visit.
  }

  /* Returns the audio context, or null while there can be no sound. */
  function unlock() {
    if (muted || navigator.userActivation?.hasBeenActive === false) return null;
    try {
      audio ??= new (window.AudioContext ?? window.webkitAudioContext)();
      if (audio.state !== "running") {
        // iOS resumes only inside a tap. The listener stays no longer than that refusal does,
        // because a standing one would make every dead button on the page look wired.
        addEventListener("touchend", unlock);
        audio.resume().then(() => removeEventListener("touchend", unlock), () => {});
      }
      return audio;
    } catch {
      return null;
    }
  }

  function playNotes(wave, notes) {
    if (!unlock()) return;
    try {
      let at = audio.currentTime;
      for (const [hertz, seconds, slideTo] of notes) {
        const oscillator = audio.createOscillator();
        const gain = audio.createGain();
        oscillator.type = WAVES.includes(wave) ? wave : "triangle";
        oscillator.frequency.setValueAtTime(hertz, at);
        if (slideTo) oscillator.frequency.exponentialRampToValueAtTime(slideTo, at + seconds);
        // Fading in and out avoids a click at each end of the note.
        gain.gain.setValueAtTime(0.001, at);
        gain.gain.linearRampToValueAtTime(VOLUME, at + 0.005);
        gain.gain.exponentialRampToValueAtTime(0.001, at + seconds);
        oscillator.connect(gain).connect(audio.destination);
        oscillator.start(at);
        oscillator.stop(at + seconds);
        at += seconds;
      }
    } catch {
      // A pitch or a length that is not a number is simply not heard.
    }
  }

  function play(name) {
    const [wave, ...notes] = EFFECTS.get(name) ?? EFFECTS.get("tap");
    playNotes(wave, notes);
  }

  const toggles = () => document.querySelectorAll("[data-sound-toggle]");

  function showState() {
    for (const button of toggles()) button.setAttribute("aria-pressed", String(!muted));
  }

  function toggle() {
    muted = !muted;
    try {
      localStorage.setItem(MUTE_KEY, String(muted));
    } catch {
      // The mute still holds for this visit.
    }
    showState();
    play("tap");
  }

  function wireToggles() {
    for (const button of toggles()) {
      if (!button.textContent.trim() && !button.hasAttribute("aria-label")) {
        button.setAttribute("aria-label", "Sound");
      }
      button.addEventListener("click", (event) => {
        toggle();
        // Games use the space bar, which would press this button again while it has focus.
        if (event.detail) button.blur();
      });
    }
    showState();
  }

  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", wireToggles);
  else wireToggles();

  window.Sound = {
    play, toggle, unlock,
    tone: (hertz = 440, seconds = 0.12, wave = "triangle") => playNotes(wave, [[hertz, seconds]]),
    get muted() { return muted; },
  };
})();
