// Takes the standard's headings and terms from Sphinx's own index, whose script calls `Search.setIndex`.
"use strict";

const HEADINGS = [];
const Search = {
  setIndex({ docnames, titles, alltitles, indexentries }) {
    for (const [kind, found] of Object.entries({ term: indexentries, heading: alltitles })) {
      for (const [title, places] of Object.entries(found)) {
        for (const [page, anchor] of places) {
          const where = new DOMParser().parseFromString(titles[page], "text/html").body.textContent;
          HEADINGS.push([kind, "", title, "", `${docnames[page]}.html${anchor ? `#${anchor}` : ""}`, where]);
        }
      }
    }
  },
};
