// Opens what the address names, and brings a reader who comes back to where they were. It runs last.
"use strict";

function reveal(details) {
  Object.assign(details, { open: true, hidden: false }).dispatchEvent(new Event("toggle")); // drawn before scrolling
}

function notePlace() {
  remember({ y: scrollY, open: [...document.querySelectorAll("details[id][open]")].map(({ id }) => id) });
}

function goToPlace() {
  const { y, open } = history.state ?? {};
  if (open) {
    for (const details of document.querySelectorAll("details[id]")) {
      if (open.includes(details.id)) reveal(details);
      else details.open = false;
    }
    scrollTo(0, y);
    return;
  }
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (target?.closest("details")) reveal(target.closest("details"));
  target?.scrollIntoView();
}

let scrolling;
history.scrollRestoration = "manual"; // the browser would restore it before the page is drawn
addEventListener("scroll", () => {
  clearTimeout(scrolling);
  scrolling = setTimeout(notePlace, 200);
});
addEventListener("click", notePlace, true);
addEventListener("hashchange", goToPlace);
goToPlace();
