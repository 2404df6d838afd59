// Patches a compiled roofline so that the browser labels its dots, anew after each zoom.
// Labels that were placed beforehand are better, and stay until the first zoom.
function labelDots(chart, group = chart) {
  const marks = group.marks ?? [];
  marks.forEach((mark) => labelDots(chart, mark));
  for (const dots of marks.filter((mark) => mark.name?.endsWith("_dots_marks"))) {
    const name = dots.name.replace("_dots_marks", "");
    const hasRoofs = chart.data.find((data) => data.name === `${name}_roofs`).values.length > 0;
    const isPlaced = `(length(data('${name}_labels')) && !${name}_zoom.x)`;
    for (const mark of marks.filter((mark) => /_(placed|leaders)_marks$/.test(mark.name))) {
      mark.encode.update.opacity = { signal: `${isPlaced} || datum.angle ? 1 : 0` };
    }
    marks.push({
      type: "text",
      name: `${name}_fitted`,
      from: { data: dots.name },
      interactive: false,
      aria: false,
      clip: true,
      encode: {
        update: {
          text: { signal: `${isPlaced} ? '' : datum.datum.label || ''` },
          fontSize: { value: 10 },
          fill: { value: "currentColor" },
        },
      },
      transform: [{
        type: "label",
        size: { signal: `[range('${name}_x')[1], range('${name}_y')[0]]` },
        anchor: ["right", "left", "top", "bottom", "top-right", "bottom-right", "top-left", "bottom-left"],
        offset: [2],
        avoidMarks: hasRoofs ? [`${name}_names_marks`, `${name}_roofs_marks`] : [],
      }],
    });
  }
  return chart;
}
