// The look of the PDF. translate.py writes calls of these functions.
#let ink = rgb("#1f4e79")
#let faint = luma(95)

#let anchor(name) = [#metadata(none)#label(name)]
#let cells(..all) = all.pos()
#let indented(body) = pad(left: 1.5em, body)
#let term(body) = block(sticky: true, above: 1.1em, below: 0.6em, strong(body))
#let rubric(body) = block(sticky: true, above: 1.3em, strong(body))
// Long names may break after a separator.
#let code(name) = text(font: "DejaVu Sans Mono", size: 0.82em, hyphenate: false,
  if name.len() > 18 { name.replace(regex("[/_.,|]"), found => found.text + sym.zws) } else { name })
#let fitted(formula) = layout(room => {
  let ratio = calc.min(1, room.width / measure(formula).width)
  align(center, scale(ratio * 100%, reflow: true, box(width: measure(formula).width, formula)))
})

#let clause(level, number, title, anchors) = {
  let annex = level == 1 and number.starts-with("Annex")
  if annex or (level == 1 and number in ("", "1")) { pagebreak(weak: true) }
  heading(level: level, if number == "" { title } else [#number#h(0.8em)#title])
  block(sticky: true, above: 0pt, below: 0pt, anchors)
}

#let requirement(body) = block(
  width: 100%, inset: (left: 9pt, right: 6pt, y: 6pt), fill: luma(248), stroke: (left: 1.5pt + ink), body)
#let requirement-head(body) = block(sticky: true, below: 0.7em, body)
#let note(title, body) = pad(left: 1.5em, text(size: 0.9em)[#upper(title)#h(0.8em)#body])

#let caption(body) = block(sticky: true, width: 100%, above: 1.3em, below: 0.7em,
  align(center, text(size: 0.92em, strong(body))))
#let grid-table(widths, head, ..body) = {
  set text(size: 0.86em)
  set par(justify: false)
  table(
    columns: widths, inset: (x: 4pt, y: 4pt), stroke: (y: 0.4pt + luma(190), x: none),
    fill: (_, row) => if row == 0 and head.len() > 0 { luma(238) },
    ..if head.len() > 0 { (table.header(..head.map(strong)),) }, ..body.pos())
}

#let standard(title: "", date: none, body, front) = {
  set document(title: title, date: date)
  set text(font: "Libertinus Serif", size: 10.5pt, lang: "en")
  set par(justify: true)
  set page(paper: "a4", margin: (x: 2.3cm, y: 2.6cm))
  show link: set text(fill: ink)
  show heading: set block(above: 1.7em, below: 0.9em)
  show raw.where(block: true): block.with(width: 100%, inset: 7pt, fill: luma(246))
  show raw.where(block: true): set par(justify: false)

  let (series, subject) = title.split(": ")
  v(22%)
  text(size: 20pt, fill: faint, series)
  block(above: 14pt, text(size: 30pt, weight: "bold", subject))
  line(length: 100%, stroke: 1.5pt + ink)
  text(size: 12pt)[Working draft of #date.display()]
  v(1fr)
  front

  set page(
    numbering: "1",
    header: text(size: 0.85em, fill: faint)[#title #h(1fr) Unofficial working draft],
  )
  show outline.entry.where(level: 1): set block(above: 1.1em)
  outline(title: "Contents", depth: 2, indent: 1.2em)
  body
}
