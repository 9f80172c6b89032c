/* A night sky behind the page. The stars are shadows of three dots, painted once; only the
   opacity of each layer changes, which costs no script time and no repainting. */
(() => {
  "use strict";

  const LAYERS = [
    { size: 1, color: "#d3e9f2", share: 0.6, seconds: 7 },
    { size: 2, color: "#7ec8e3", share: 0.3, seconds: 5 },
    { size: 2, color: "#00ffff", share: 0.1, seconds: 3 },
  ];

  function addSky() {
    if (document.getElementById("kit-sky")) return;
    const sky = document.createElement("div");
    sky.id = "kit-sky";
    sky.setAttribute("aria-hidden", "true");
    sky.style.cssText = "position:fixed;inset:0;z-index:-1;overflow:hidden;pointer-events:none";

    const count = Math.min(160, 30 + (innerWidth * innerHeight) / 10000);
    const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    const anywhere = () => `${(Math.random() * 100).toFixed(1)}vw ${(Math.random() * 100).toFixed(1)}vh`;

    for (const { size, color, share, seconds } of LAYERS) {
      const layer = document.createElement("div");
      layer.style.cssText = `width:${size}px;height:${size}px;border-radius:50%;opacity:.35;color:${color}`;
      layer.style.boxShadow = Array.from({ length: Math.round(count * share) }, anywhere).join();
      if (!calm) {
        layer.animate(
          { opacity: [0.5, 0.15] },
          { duration: seconds * 1000, direction: "alternate", iterations: Infinity, easing: "steps(12)" },
        );
      }
      sky.append(layer);
    }
    document.body.append(sky);
  }

  if (document.body) addSky();
  else document.addEventListener("DOMContentLoaded", addSky);
})();
