// Follows the theme that the reader chose in the standard.
try {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "auto";
} catch {
  // Storage is blocked: follow the system's theme.
}
