// Goes first in a report's head. It notes errors and requests, and at the end leaves what the page shows in its title.

const problems = [];
addEventListener('error', (event) => problems.push(event.message ?? 'a resource failed'), true);
addEventListener('securitypolicyviolation', (event) => problems.push(`asked for ${event.blockedURI}`));

const chartIn = (id) => Chart.getChart(document.querySelector(`#${id} canvas`));
const textOf = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent).join('|');
const rowsIn = (id) => [...document.querySelectorAll(`#${id} tbody tr`)].map(
  (row) => [...row.cells].map((cell) => cell.textContent).join('|'));

function choose(id, name) {
  const select = document.querySelector(`#${id} select`);
  select.value = name;
  select.dispatchEvent(new Event('change'));
}

// From one share of the plot's width to another.
function drag(id, from, to) {
  const {canvas, chartArea} = chartIn(id);
  for (const [type, share] of [['pointerdown', from], ['pointermove', to], ['pointerup', to]]) {
    const clientX = canvas.getBoundingClientRect().left + chartArea.left + share * chartArea.width;
    canvas.dispatchEvent(new PointerEvent(type, {clientX}));
  }
}

// Shows each chart's tooltip, and checks that each axis of figures has a unit.
function tryCharts() {
  for (const chart of Object.values(Chart.instances)) {
    for (const {type, options} of Object.values(chart.scales)) {
      const isNames = type === 'category' || options.reverse;
      if (!isNames && !/\(.+\)$/.test(options.title.text)) problems.push(`no unit in "${options.title.text}"`);
    }
    const first = chart.data.datasets[0].data.length ? [{datasetIndex: 0, index: 0}] : [];
    chart.tooltip.setActiveElements(first, {x: 0, y: 0});
  }
}

function probe(look) {
  addEventListener('load', () => setTimeout(() => {
    let seen = {};
    try {
      tryCharts();
      seen = look();
    } catch (error) {
      problems.push(String(error));
    }
    problems.push(...performance.getEntriesByType('resource').map(({name}) => `loaded ${name}`));
    if (/NaN|Infinity|\[object|null/.test(textOf('main'))) problems.push('the text has a broken figure');
    document.title = encodeURIComponent(JSON.stringify({...seen, problems: problems.join('; ')}));
  }));
}
