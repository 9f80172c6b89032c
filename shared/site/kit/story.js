/* Stories: revealing chapters, progress and reading aloud. */

const VOICE_TIMEOUT_MS = 5000;

function revealChapters() {
  if (!window.IntersectionObserver) return;
  // Any overlap counts: a chapter taller than the screen is never a set fraction visible.
  const observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) target.classList.remove("kit-unread");
    }
  }, { rootMargin: "0px 0px -40px 0px" });
  for (const chapter of all(".kit-chapter")) {
    if (chapter.getBoundingClientRect().top < innerHeight) continue;
    chapter.classList.add("kit-unread");
    observer.observe(chapter);
  }
}

function trackProgress(bar) {
  const update = () => {
    const range = document.documentElement.scrollHeight - innerHeight;
    bar.style.setProperty("--progress", range > 0 ? Math.min(Math.max(scrollY / range, 0), 1) : 1);
  };
  addEventListener("scroll", update, { passive: true });
  addEventListener("resize", update);
  update();
}

function wireReadAloud(button) {
  const speech = window.speechSynthesis;
  if (!speech || !window.SpeechSynthesisUtterance) {
    button.hidden = true;
    return;
  }
  const label = button.textContent;
  const note = document.createElement("p");
  note.className = "kit-note";
  note.setAttribute("role", "status");
  button.after(note);
  // Also keeps the utterance alive: one that is garbage-collected never reports its end.
  let current = null;
  let watchdog = 0;

  function clear() {
    current = null;
    clearTimeout(watchdog);
    one(".kit-speaking")?.classList.remove("kit-speaking");
  }

  function stop(message = "") {
    clear();
    speech.cancel();
    button.textContent = label;
    button.setAttribute("aria-pressed", "false");
    note.textContent = message;
  }

  function speak([passage, ...rest]) {
    if (!passage) return stop();
    clear();
    const utterance = new SpeechSynthesisUtterance(passage.textContent.replace(/\s+/g, " ").trim());
    const ifCurrent = (action) => (event) => current === utterance && action(event);
    const giveUp = () => stop(say("kit.no_voice"));
    current = utterance;
    utterance.lang = passage.closest("[lang]")?.lang || "en";
    utterance.onstart = ifCurrent(() => {
      clearTimeout(watchdog);
      passage.classList.add("kit-speaking");
      passage.scrollIntoView({ block: "center", behavior: calm() ? "auto" : "smooth" });
    });
    utterance.onend = ifCurrent(() => speak(rest));
    utterance.onerror = ifCurrent(({ error }) => (/interrupted|canceled/.test(error) ? stop() : giveUp()));
    // Some voiceless browsers accept an utterance and then report nothing at all.
    watchdog = setTimeout(giveUp, VOICE_TIMEOUT_MS);
    speech.speak(utterance);
  }

  button.setAttribute("aria-pressed", "false");
  button.addEventListener("click", () => {
    if (current) return stop();
    const readable = "h1, h2, h3, p, li, blockquote";
    button.textContent = button.dataset.readAloud || say("kit.stop_reading");
    button.setAttribute("aria-pressed", "true");
    note.textContent = "";
    speak(all(`h1, .kit-chapter :is(${readable})`).filter(
      (passage) => passage.textContent.trim() && !passage.querySelector(readable),
    ));
  });
  addEventListener("pagehide", () => stop());
}

function story() {
  revealChapters();
  once("story", () => {
    all(".kit-progress").forEach(trackProgress);
    all("[data-read-aloud]").forEach(wireReadAloud);
  });
}
