// Figures as a person reads them. A figure that does not exist is undefined, and is shown as a dash.

const ABSENT = '–';

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const greatest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), -Infinity);
const least = (numbers) => numbers.reduce((fewest, number) => Math.min(fewest, number), Infinity);

// Undefined if either is absent, or nothing is below.
const quotient = (above, below) => (Number.isFinite(above / below) ? above / below : undefined);

function formatNumber(value) {
  if (!Number.isFinite(value)) return ABSENT;
  return value >= 999.5 ? value.toFixed(0) : value === 0 ? '0' : value.toPrecision(3);
}

function formatScaled(value, step, units) {
  if (!Number.isFinite(value)) return ABSENT;
  let unit = 0;
  for (; value >= step - 0.5 && unit + 1 < units.length; unit++) value /= step;
  return (unit === 0 && Number.isInteger(value) ? value : formatNumber(value)) + units[unit];
}

const TIME_UNITS = ['ns', 'µs', 'ms', 's'];
const formatDuration = (nanoseconds) => formatScaled(nanoseconds, 1000, TIME_UNITS.map((unit) => ` ${unit}`));
const formatBytes = (bytes) => formatScaled(bytes, 1024, [' B', ' KiB', ' MiB', ' GiB', ' TiB']);
const formatCount = (count) => formatScaled(count, 1000, ['', ' k', ' M', ' G', ' T']);
const formatRate = (perSecond, unit) =>
  formatScaled(perSecond, 1000, ['', 'k', 'M', 'G', 'T', 'P'].map((prefix) => ` ${prefix}${unit}/s`));
const formatExact = (count) => (Number.isFinite(count) ? count.toLocaleString('en-US') : ABSENT);
const countOf = (count, singular, plural) => `${formatExact(count)} ${count === 1 ? singular : plural}`;

// Only nothing is 0%, and only everything is 100%.
function formatPercent(share) {
  if (!Number.isFinite(share)) return ABSENT;
  if (share > 0 && share < 0.001) return '<0.1%';
  if (share < 1 && share > 0.999) return '>99.9%';
  return `${(100 * share).toFixed(share === 0 || share === 1 ? 0 : 1)}%`;
}

// For a chart, where room is short. Tables and tooltips have the whole name.
function shorten(name, letters = 28) {
  const all = [...name];
  return all.length > letters ? `${all.slice(0, letters - 1).join('')}…` : name;
}

// "a, b and 3 more".
function listSome(names, most = 6) {
  const more = names.length - most;
  return names.slice(0, most).join(', ') + (more > 0 ? ` and ${formatExact(more)} more` : '');
}
