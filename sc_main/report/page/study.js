// The page of a study: a chart and a table for each plot, then every point.

const MOST_BARS_IN_GROUP = 16;

const settingName = (axis, index) => (axis.name === 'variant' ? '' : `${axis.name} = `) + axis.values[index];

// Chart.js leaves a missing bar blank, which would look like a 0.
const gapMarks = {
  afterDatasetsDraw(chart) {
    const {ctx, chartArea} = chart;
    ctx.save();
    Object.assign(ctx, {fillStyle: ALARM, textAlign: 'center', font: `bold 14px ${Chart.defaults.font.family}`});
    chart.data.datasets.forEach((dataset, index) => dataset.data.forEach((value, at) => {
      if (value !== null || !chart.isDatasetVisible(index)) return;
      ctx.fillText('×', chart.getDatasetMeta(index).data[at].x, chartArea.bottom - 4);
    }));
    ctx.restore();
  },
};

const baselineRule = {
  afterDatasetsDraw({ctx, chartArea, scales}) {
    ctx.save();
    ctx.strokeStyle = INK;
    ctx.setLineDash([4, 4]);
    ctx.beginPath();
    ctx.moveTo(chartArea.left, scales.y.getPixelForValue(1));
    ctx.lineTo(chartArea.right, scales.y.getPixelForValue(1));
    ctx.stroke();
    ctx.restore();
  },
};

// The one or two axes that a chart spreads out, as indices among those after the program's. Axes that have a baseline
// come first, since those are what the study compares. The reader chooses a value for each of the rest.
function spreadAxes(axes) {
  const varied = [...axes.keys()].filter((axis) => axes[axis].values.length > 1);
  const [first, second] = varied.sort((one, other) => (axes[one].baseline === null) - (axes[other].baseline === null));
  if (second !== undefined && axes[first].values.length * axes[second].values.length <= MOST_BARS_IN_GROUP) {
    return [Math.min(first, second), Math.max(first, second)];
  }
  return first === undefined ? [] : [first];
}

// Bars in a group for each program: a hue for each value of one axis, and a shade for each of the other.
function barChart(study, series, spread) {
  const shades = spread[1]?.values.length;
  const colour = ([hue = 0, shade]) =>
    (shades ? tint(colourAt(hue), 0.4 + (0.6 * shade) / (shades - 1)) : colourAt(hue));
  const datasets = series.map(({indices, values}) => ({
    label: indices.map((index, axis) => shorten(spread[axis].values[index])).join(', '),
    data: values, backgroundColor: colour(indices), barPercentage: 0.92, maxBarThickness: 60,
  }));
  const key = spread.map(({name}) => name).join(', ');
  return {type: 'bar', labels: columnNames(study), datasets, x: nameAxis(), key};
}

// For an axis with too many values for bars: a line for each program.
function lineChart(study, series, [axis]) {
  const datasets = columnNames(study).map((name, column) => {
    const colour = column === study.axes[0].values.length ? INK : colourAt(column);
    return {label: shorten(name), data: series.map(({values}) => values[column]), borderColor: colour,
            backgroundColor: colour, borderWidth: colour === INK ? 3 : 1.5, pointRadius: 2};
  });
  const x = titledAxis(axis.name, {grid: {display: false}});
  return {type: 'line', labels: axis.values, datasets, x, key: 'program'};
}

function drawPlot(parent, study, plotIndex, spreadIndices, chosen) {
  const plot = study.plots[plotIndex];
  const spread = spreadIndices.map((axis) => study.axes[1 + axis]);
  const series = combinations(spread).map((indices) => {
    const position = chosen.map((index, axis) => indices[spreadIndices.indexOf(axis)] ?? index);
    return {indices, values: figuresAt(study, position, plotIndex).map((figure) => figure.value ?? null)};
  });
  const layOut = series.length > MOST_BARS_IN_GROUP ? lineChart : barChart;
  const {type, labels, datasets, x, key} = layOut(study, series, spread);
  const y = titledAxis(`${shorten(plot.name, 32)} (${plot.relative ? '× baseline' : unitOf(study, plot)})`,
                       {beginAtZero: true, suggestedMax: plot.relative ? 1 : undefined});
  if (!plot.relative) y.ticks = {callback: (value) => (value < 1000 ? String(value) : formatCount(value))};
  const title = {display: true, text: `Colours: ${key}`, padding: {top: 10}, font: {style: 'italic'}};
  const legend = {display: spread.length > 0, title};
  return addChart(parent, plot.name, 360, {
    type,
    data: {labels, datasets},
    options: {scales: {x, y}, plugins: {legend}},
    plugins: plot.relative ? [gapMarks, baselineRule] : [gapMarks],
  });
}

const figureCell = ({value, gap, why}, format) => (gap ? {text: gap, title: why, className: 'gap'} : format(value));

function addPlot(main, study, plotIndex, fileName) {
  const plot = study.plots[plotIndex];
  const {bar, body} = addCard(main, `plot-${fileName}`, plot.name);
  const axes = study.axes.slice(1);
  const figures = combinations(axes).map((position) => ({position, row: figuresAt(study, position, plotIndex)}));
  const headings = [...axes.map(({name}) => name), ...columnNames(study)];
  const rows = figures.map(({position, row}) => [
    ...position.map((index, axis) => axes[axis].values[index]),
    ...row.map((figure) => figureCell(figure, plot.relative ? formatNumber : formatCount)),
  ]);
  const isText = (column) => column < axes.length;

  const holder = element('div', {});
  const hasGaps = figures.some(({row}) => row.some(({gap}) => gap));
  body.append(holder, table(headings, rows, isText),
              note(`${formulaOf(plot)}${plot.relative ? ', over the baseline’s' : ` (${unitOf(study, plot)})`}.` +
                   (hasGaps ? ' A × marks a figure that does not exist; point at its cell for the reason. ' +
                              'A mean is given only where every program has a figure above 0.' : '')));

  const spread = spreadAxes(axes);
  const chosen = axes.map((axis) => axis.baseline ?? 0);
  const picture = downloadLink('PNG', `${fileName}.png`, '');
  const draw = () => {
    clearCharts(holder);
    picture.href = drawPlot(holder, study, plotIndex, spread, chosen).toBase64Image();
  };
  axes.forEach((axis, index) => {
    if (spread.includes(index) || axis.values.length === 1) return;
    bar.append(chooser(axis.name, axis.values, chosen[index], (choice) => {
      chosen[index] = choice;
      draw();
    }));
  });
  bar.append(picture, downloadLink('Markdown', `${fileName}.md`, markdownAddress(headings, rows, isText)));
  draw();
}

function addPoints(main, study) {
  const {body} = addCard(main, 'points', 'Every point, as measured');
  const format = (value) => (Number.isInteger(value) ? formatExact(value) : formatNumber(value));
  const rows = study.points.map((point) => [
    ...point.position.map((index, axis) => study.axes[axis].values[index]),
    point.status === 'ok' ? 'ok' : {text: point.status + (point.cause && `: ${point.cause}`), className: 'gap'},
    ...point.values.map(format),
  ]);
  const headings = [...study.axes.map(({name}) => name), 'Status',
                    ...study.plots.map((plot) => `${plot.name} (${unitOf(study, plot)})`)];
  body.append(table(headings, rows, (column) => column <= study.axes.length));
}

// "L2 hit rate" gives l2-hit-rate.
function plotFileNames(plots) {
  const names = plots.map(({name}) => name.toLowerCase().match(/[a-z0-9]+/g)?.join('-') ?? 'plot');
  return names.map((name, index) => (names.indexOf(name) === index ? name : `${name}--${index + 1}`));
}

function showStudy(study, main) {
  const baseline = study.axes.filter((axis) => axis.baseline !== null).map((axis) => settingName(axis, axis.baseline));
  const size = countOf(study.points.length, 'point', 'points');
  addHeader(main, study.title, study.description,
            size + (baseline.length ? ` · baseline: ${baseline.join(', ')}` : ''));
  if (study.quick) main.append(warning('This is the study’s quick size, which may be too small to show its effect.'));
  const missing = study.points.filter(({status}) => status === 'missing').length;
  const failed = study.points.filter(({status}) => status !== 'ok').length - missing;
  if (failed + missing) {
    main.append(warning(`Of ${size}, ${formatExact(failed)} failed and ` +
                        `${formatExact(missing)} did not run. The last table gives the causes.`));
  }
  plotFileNames(study.plots).forEach((fileName, plotIndex) => addPlot(main, study, plotIndex, fileName));
  addPoints(main, study);
}
