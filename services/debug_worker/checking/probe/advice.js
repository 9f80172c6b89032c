/* What would make the page easier to use. None of it stops a page. */

const FINGER_PX = 40;

function advise() {
  const say = (code, what, names) => {
    const listed = [...new Set(names)]
      .slice(0, 4)
      .map((name) => `“${name}”`)
      .join(", ");
    if (names.length) tellOnce("advice", { code, text: `${what}: ${listed}` });
  };
  const shown = controls();
  const small = shown.filter(
    ({ element }) =>
      isButton(element) && Math.min(element.offsetWidth, element.offsetHeight) < FINGER_PX,
  );
  say(
    "SMALL_TARGET",
    `Smaller than a fingertip, at under ${FINGER_PX} px`,
    small.map(({ label }) => label),
  );

  const faint = shownTexts(/\p{L}|\d/u).filter(({ parent }) => {
    const large = Number.parseFloat(styleOf(parent).fontSize) >= 24;
    return !parent.closest(":disabled") && contrastOf(parent) < (large ? 3 : 4.5);
  });
  say(
    "LOW_CONTRAST",
    "Hard to read against its background",
    faint.map(({ text }) => oneLine(text).slice(0, 30)),
  );

  const nameless = shown.filter(({ element, role }) => {
    const named =
      element.ariaLabel ||
      element.title ||
      element.hasAttribute("aria-labelledby") ||
      element.labels?.length;
    if (role === "field") return !named && !element.placeholder;
    return (
      isButton(element) &&
      !named &&
      !element.textContent.trim() &&
      !element.value &&
      !element.querySelector("[alt], title")
    );
  });
  say(
    "UNLABELLED_CONTROL",
    "A screen reader has no name for",
    nameless.map(({ label }) => label),
  );
  say(
    "MISSING_ALT",
    "Pictures without alt text",
    all("img:not([alt])")
      .filter(isShown)
      .map(({ src }) => src.split("/").pop().slice(0, 40)),
  );
  say(
    "MISSING_PAGE_INFO",
    "A screen reader misses",
    [!document.title && "<title>", !document.documentElement.lang && "<html lang>"].filter(Boolean),
  );
}
