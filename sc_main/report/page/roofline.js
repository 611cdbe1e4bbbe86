// Each kernel's rate of operations against its operations for each byte, under what the machine can do at best.

const OPERATION_KINDS = [
  {key: 'float32', name: 'single precision', unit: 'FLOP'},
  {key: 'float64', name: 'double precision', unit: 'FLOP'},
  {key: 'integer', name: 'integer', unit: 'OP'},
];
const ROOF_LEVELS = [
  {key: 'l2', name: 'L2', bytes: (counters) => l2Bytes(counters), pointStyle: 'circle', dash: [6, 4]},
  {key: 'dram', name: 'DRAM', bytes: (counters) => dramBytes(counters), pointStyle: 'triangle', dash: []},
];

const operationsOf = (kernel, kind) => kernel.counters[`gpu.sm.${kind.key}_operations`];

function decadeAxis(title, values) {
  const isDecade = (value) => Math.abs(Math.log10(value) - Math.round(Math.log10(value))) < 1e-9;
  return titledAxis(title, {
    type: 'logarithmic',
    min: 10 ** Math.floor(Math.log10(least(values) / 1.5)),
    max: 10 ** Math.ceil(Math.log10(greatest(values) * 1.5)),
    afterBuildTicks: (axis) => { axis.ticks = axis.ticks.filter(({value}) => isDecade(value)); },
    ticks: {maxRotation: 0, callback: (value) => value.toLocaleString('en-US', {maximumSignificantDigits: 1})},
  });
}

// Writes the names of the longest kernels beside their points, where they have room.
const pointNames = {
  afterDatasetsDraw(chart) {
    const {ctx, chartArea} = chart;
    const taken = [];
    const named = new Set();
    ctx.save();
    ctx.font = `11px ${Chart.defaults.font.family}`;
    chart.data.datasets.forEach((dataset, index) => dataset.data.slice(0, PALETTE.length).forEach(({kernel}, at) => {
      if (!kernel || named.has(kernel) || !chart.isDatasetVisible(index)) return;
      const point = chart.getDatasetMeta(index).data[at];
      const name = shorten(kernel.name, 20);
      const {width} = ctx.measureText(name);
      const [x, y] = [Math.min(point.x + 6, chartArea.right - width), point.y + 17];
      if (taken.some((other) => Math.abs(other.y - y) < 12 && x < other.x + other.width && other.x < x + width)) return;
      taken.push({x, y, width});
      named.add(kernel);
      ctx.fillStyle = kernel.colour;
      ctx.fillText(name, x, y);
    }));
    ctx.restore();
  },
};

function drawRoofline(body, run, kind, kernels) {
  const peak = run.peaks[kind.key] / 1e9;
  const levels = ROOF_LEVELS.map((level) => ({
    ...level,
    bandwidth: run.peaks[level.key] / 1e9,
    points: kernels.filter(({counters}) => level.bytes(counters) > 0).map((kernel) => ({
      kernel,
      x: operationsOf(kernel, kind) / level.bytes(kernel.counters),
      y: operationsOf(kernel, kind) / kernel.duration,
    })),
  }));
  const points = levels.flatMap((level) => level.points);
  const ridges = levels.map(({bandwidth}) => peak / bandwidth);
  const x = decadeAxis(`Intensity (${kind.unit}/byte)`,
                       [...points.map((point) => point.x), ...ridges, least(ridges) / 8]);
  const y = decadeAxis(`Rate (G${kind.unit}/s)`, [...points.map((point) => point.y), peak, peak / 50]);

  const marks = levels.map(({name, points: data, pointStyle}) => ({
    label: `by ${name} traffic`, data, pointStyle, pointRadius: 6, pointHoverRadius: 8, borderColor: 'white',
    backgroundColor: GREY, pointBackgroundColor: data.map(({kernel}) => kernel.colour),
  }));
  const roofs = levels.map(({name, bandwidth, dash}) => ({
    label: `${name} ${formatRate(1e9 * bandwidth, 'B')}`,
    data: [x.min, peak / bandwidth, x.max].map((at) => ({x: at, y: Math.min(peak, at * bandwidth)})),
    showLine: true, borderColor: '#56657a', borderWidth: 1.5, borderDash: dash, pointRadius: 0, pointHitRadius: 0,
    pointStyle: 'line',
  }));
  const label = ({raw, dataset}) => `${raw.kernel.name}: ${formatRate(1e9 * raw.y, kind.unit)} ` +
    `(${formatPercent(raw.y / peak)} of peak), ${formatNumber(raw.x)} ${kind.unit}/byte ${dataset.label}`;
  const generateLabels = (chart) => chart.data.datasets.map((dataset, datasetIndex) => ({
    datasetIndex, text: dataset.label, pointStyle: dataset.pointStyle, hidden: !chart.isDatasetVisible(datasetIndex),
    fillStyle: GREY, strokeStyle: '#56657a', lineWidth: dataset.showLine ? 2 : 0,
    lineDash: dataset.borderDash?.map((length) => length / 2),
  }));
  addChart(body, 'Roofline', 320, {
    type: 'scatter',
    data: {datasets: [...marks, ...roofs]},
    options: {
      scales: {x, y},
      plugins: {
        legend: {labels: {usePointStyle: true, generateLabels}},
        tooltip: {filter: ({raw}) => raw.kernel, callbacks: {label}},
      },
    },
    plugins: [pointNames],
  });
}

function showRoofline(body, run, kind) {
  clearCharts(body);
  const placed = run.kernels.filter((kernel) => operationsOf(kernel, kind) > 0 && kernel.duration > 0);
  drawRoofline(body, run, kind, placed);
  const remark = (text, kernels) =>
    (kernels.length ? ` ${text}: ${listSome(kernels.map((kernel) => shorten(kernel.name)))}.` : '');
  body.append(note(
    `The peak is ${formatRate(run.peaks[kind.key], kind.unit)}.` +
    remark(`No ${kind.name} work, so no point`, run.kernels.filter((kernel) => !placed.includes(kernel))) +
    ROOF_LEVELS.map(({name, bytes}) =>
      remark(`No ${name} traffic, so no ${name} point`, placed.filter(({counters}) => !bytes(counters)))).join('')));
}

function addRoofline(main, run) {
  const {bar, body} = addCard(main, 'roofline', 'Roofline', 'half');
  const totals = OPERATION_KINDS.map((kind) => sum(run.kernels.map((kernel) => operationsOf(kernel, kind))));
  if (totals.some(Number.isNaN)) return body.append(note('This stats file has no counts of operations.'));
  const [single, double] = totals;
  const first = single + double === 0 ? 2 : double > single ? 1 : 0;
  const show = (index) => showRoofline(body, run, OPERATION_KINDS[index]);
  bar.append(chooser('Operations', OPERATION_KINDS.map((kind) => kind.name), first, show));
  show(first);
}
