import { post, toast } from "./shell.js";

for (const button of document.querySelectorAll("[data-rule]")) {
  button.addEventListener("click", async () => {
    const on = button.getAttribute("aria-checked") !== "true";
    try {
      await post("/protocol/switch", { id: button.dataset.rule, on });
      button.setAttribute("aria-checked", on);
    } catch (error) {
      toast(error.message);
    }
  });
}
