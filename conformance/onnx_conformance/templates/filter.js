const field = document.getElementById("filter");
const count = document.getElementById("shown");
const causes = [...document.querySelectorAll("details.cause")].map((element) => ({
  element,
  open: element.open,
  failures: [...element.querySelectorAll("article")].map((article) => ({
    article,
    text: `${element.querySelector("b").textContent} ${article.textContent}`.toLowerCase(),
  })),
}));
field.parentElement.hidden = false;
field.addEventListener("input", () => {
  const words = field.value.toLowerCase().split(/\s+/).filter(Boolean);
  let shown = 0;
  for (const cause of causes) {
    for (const { article, text } of cause.failures) {
      article.hidden = !words.every((word) => text.includes(word));
    }
    const matches = cause.failures.filter(({ article }) => !article.hidden).length;
    cause.element.hidden = !matches;
    cause.element.querySelector(".matches").textContent = words.length ? `${matches} of ` : "";
    shown += matches;
  }
  for (const cause of causes) {
    cause.element.open = cause.open || (words.length > 0 && shown <= 200);
  }
  count.textContent = words.length ? `${shown} matching` : "";
});
