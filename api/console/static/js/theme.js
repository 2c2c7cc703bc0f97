// Light or dark follows the system, unless the reader chooses.

import { h } from "./dom.js";

const storageKey = "gluedex.theme";
const themes = ["auto", "light", "dark"];

export function themeButton() {
  let theme = themes.find(name => name === localStorage.getItem(storageKey)) ?? "auto";
  const button = h("button", { type: "button", class: "quiet", id: "theme" });
  const apply = () => {
    document.documentElement.dataset.theme = theme;
    button.textContent = `Theme: ${theme}`;
  };
  button.addEventListener("click", () => {
    theme = themes[(themes.indexOf(theme) + 1) % themes.length];
    localStorage.setItem(storageKey, theme);
    apply();
  });
  apply();
  return button;
}
