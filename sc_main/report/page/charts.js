// What all charts share: colours, axes, and their place on the page.

const PALETTE = ['#2a6fbb', '#e08a1e', '#2f9e74', '#c8475b', '#7d5fb8', '#3fb0c9', '#8c6a4f', '#d77fb8', '#9aa82e',
                 '#56657a', '#f0c24b', '#9fc3e8'];
const INK = '#1c2733';
const GREY = '#9aa6b4';
const ALARM = '#a8410c';

const colourAt = (index) => PALETTE[index % PALETTE.length];

// The colour, mixed with white.
function tint(colour, strength) {
  const channel = (at) => Math.round(255 + strength * (parseInt(colour.slice(at, at + 2), 16) - 255));
  return `rgb(${channel(1)}, ${channel(3)}, ${channel(5)})`;
}

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.locale = 'en-US';
Chart.defaults.color = '#44515f';
Chart.defaults.borderColor = '#e8ecf1';
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.plugins.legend.position = 'bottom';
Object.assign(Chart.defaults.plugins.legend.labels, {boxWidth: 11, boxHeight: 11});

// A saved picture would otherwise be transparent.
Chart.register({
  id: 'paper',
  beforeDraw({ctx, width, height}) {
    ctx.save();
    ctx.fillStyle = 'white';
    ctx.fillRect(0, 0, width, height);
    ctx.restore();
  },
});

const titledAxis = (text, options) => ({title: {display: true, text}, ...options});

function nameAxis(options) {
  const callback = function (index) { return shorten(this.getLabelForValue(index)); };
  return {grid: {display: false}, ticks: {autoSkip: false, callback}, ...options};
}

// The parent must be on the page already, since a chart takes its width from there.
function addChart(parent, description, height, configuration) {
  const canvas = element('canvas', {role: 'img', ariaLabel: description});
  parent.append(element('div', {className: 'chart', style: `height: ${height}px`}, canvas));
  return new Chart(canvas, configuration);
}

function clearCharts(parent) {
  for (const canvas of parent.querySelectorAll('canvas')) Chart.getChart(canvas).destroy();
  parent.replaceChildren();
}
