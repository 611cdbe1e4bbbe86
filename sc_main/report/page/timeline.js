// Kernels and copies against time, a row for each name. A span is [start in ns, duration in ns, completed, bytes].

const COPY_NAMES = new Map([['to_gpu', 'Copy to GPU'], ['to_host', 'Copy to host'], ['within_gpu', 'Copy within GPU'],
                            ['fill', 'Fill']]);
const MOST_TIMELINE_KERNELS = 11;
const MOST_BARS_IN_ROW = 500;

function timelineRows(run) {
  const rows = run.kernels.slice(0, MOST_TIMELINE_KERNELS).map(({name, colour, spans}) => ({name, colour, spans}));
  const others = run.kernels.slice(MOST_TIMELINE_KERNELS);
  if (others.length) {
    const name = countOf(others.length, 'other kernel', 'other kernels');
    rows.push({name, colour: GREY, spans: others.flatMap((kernel) => kernel.spans)});
  }
  for (const [kind, spans] of Object.entries(run.copies)) {
    rows.push({name: COPY_NAMES.get(kind) ?? kind, colour: '#74849a', spans, isCopy: true});
  }
  for (const row of rows) row.spans.sort((first, second) => first[0] - second[0]);
  return rows;
}

// Spans too short and too close to tell apart share a bar, so a row of any length draws quickly.
function barsInView(row, from, to) {
  const finest = (to - from) / MOST_BARS_IN_ROW;
  const bars = [];
  for (const [start, duration, completed, bytes = 0] of row.spans) {
    if (start > to || start + duration < from) continue;
    let bar = bars.at(-1);
    if (!bar || start - bar.start >= finest) {
      bar = {row, start, end: start, count: 0, unfinished: 0, busy: 0, bytes: 0};
      bars.push(bar);
    }
    bar.end = Math.max(bar.end, start + duration);
    bar.count++;
    bar.unfinished += completed ? 0 : 1;
    bar.busy += duration;
    bar.bytes += bytes;
  }
  return bars;
}

const busyShare = ({start, end, busy}) => Math.min(1, quotient(busy, end - start) ?? 1);

function describeBar({row, start, count, unfinished, busy, bytes}) {
  const what = row.isCopy ? `${countOf(count, 'copy', 'copies')}, ${formatBytes(bytes)}`
                          : countOf(count, 'launch', 'launches');
  return [`${what}${unfinished ? ` (${unfinished} unfinished)` : ''}`,
          `${formatDuration(busy)}, from ${formatExact(start)} ns`];
}

function showTimeRange(chart, rows, from, to) {
  const power = Math.min(TIME_UNITS.length - 1, Math.max(0, Math.floor(Math.log10(to - from) / 3)));
  const bars = rows.flatMap((row, index) =>
    barsInView(row, from, to).map((bar) => ({...bar, x: [bar.start, bar.end], y: index})));
  Object.assign(chart.data.datasets[0], {
    data: bars,
    backgroundColor: bars.map((bar) => tint(bar.row.colour, 0.3 + 0.7 * busyShare(bar))),
    borderColor: ALARM,
    borderWidth: bars.map((bar) => (bar.unfinished ? 2 : 0)),
  });
  chart.options.scales.x = titledAxis(`Simulated time (${TIME_UNITS[power]})`, {
    type: 'linear', min: from, max: to,
    ticks: {includeBounds: false, maxRotation: 0, callback: (time) => String(time / 1000 ** power)},
  });
  chart.update();
}

function onDragAcross(chart, select) {
  const {canvas} = chart;
  const band = element('div', {className: 'selection', hidden: true});
  canvas.after(band);
  canvas.parentNode.classList.add('zoomable');
  let anchor;
  const place = (event) => Math.min(Math.max(event.offsetX, chart.chartArea.left), chart.chartArea.right);
  const edges = (event) => [anchor, place(event)].sort((first, second) => first - second);
  canvas.onpointerdown = (event) => {
    anchor = place(event);
    if (event.isTrusted) canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (anchor === undefined) return;
    const [left, right] = edges(event);
    band.style = `left: ${left}px; width: ${right - left}px; top: 0; height: ${chart.chartArea.bottom}px`;
    band.hidden = false;
  };
  canvas.onpointercancel = () => {
    anchor = undefined;
    band.hidden = true;
  };
  canvas.onpointerup = (event) => {
    const [left, right] = edges(event);
    if (right - left > 4) select(chart.scales.x.getValueForPixel(left), chart.scales.x.getValueForPixel(right));
    canvas.onpointercancel();
  };
}

function addTimeline(main, run) {
  const {bar, body} = addCard(main, 'timeline', 'Timeline');
  const rows = timelineRows(run);
  if (!rows.length) return body.append(note('The GPU ran no kernel and no copy.'));

  const barOf = (item) => item.dataset.data[item.dataIndex];
  const chart = addChart(body, 'Kernels and copies against time', 60 + 26 * rows.length, {
    type: 'bar',
    data: {datasets: [{data: [], barThickness: 16, minBarLength: 2, borderSkipped: false, grouped: false}]},
    options: {
      indexAxis: 'y',
      scales: {
        // Rows go by number, since a kernel may have any name, even that of a kind of copy.
        y: {
          type: 'linear', reverse: true, offset: false, min: -0.5, max: rows.length - 0.5, grid: {display: false},
          afterBuildTicks: (axis) => { axis.ticks = rows.map((row, value) => ({value})); },
          ticks: {autoSkip: false, callback: (index) => shorten(rows[index]?.name ?? '')},
        },
      },
      plugins: {
        legend: {display: false},
        tooltip: {callbacks: {title: ([item]) => barOf(item).row.name, label: (item) => describeBar(barOf(item))}},
      },
    },
  });

  const show = (from, to) => showTimeRange(chart, rows, from, Math.max(to, from + 10));
  const showAll = (spans) => {
    const from = least(spans.map(([start]) => start));
    const to = greatest(spans.map(([start, duration]) => start + duration));
    show(Math.max(0, from - (to - from) / 50), to + (to - from) / 50);
  };
  const everything = rows.flatMap((row) => row.spans);
  const launches = run.kernels.flatMap((kernel) => kernel.spans);
  bar.append(element('button', {onclick: () => showAll(launches), disabled: !launches.length}, 'Kernels'),
             element('button', {onclick: () => showAll(everything)}, 'All GPU work'),
             element('button', {onclick: () => show(0, run.counters['sim.time_ns'])}, 'Whole run'));
  onDragAcross(chart, show);
  showAll(everything);
  const isCut = everything.some(([, , completed]) => !completed);
  body.append(note('Drag across the chart to zoom; a pale bar is many short ones, with gaps. ' +
                   'Copies include the driver’s own.' +
                   (isCut ? ' A bar with a red edge did not finish.' : '')));
}
