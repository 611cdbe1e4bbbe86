// A study's arithmetic. A figure is {value}, or {gap, why} where there is none: `gap` is a word, and `why` a phrase.

// Every way to take one value from each axis, as lists of indices, with the last axis changing fastest.
const combinations = (axes) => axes.reduce(
  (earlier, axis) => earlier.flatMap((position) => axis.values.map((value, index) => [...position, index])), [[]]);

const pointAt = (study, position) =>
  study.points[position.reduce((index, at, axis) => index * study.axes[axis].values.length + at, 0)];

function measuredFigure(point, plotIndex) {
  if (point.status !== 'ok') return {gap: point.status, why: point.cause || 'it has not run'};
  const value = point.values[plotIndex];
  return value === null ? {gap: 'undefined', why: 'a counter or a run alone is absent, or the divisor is 0'} : {value};
}

function plottedFigure(study, point, plotIndex) {
  const own = measuredFigure(point, plotIndex);
  if (own.gap || !study.plots[plotIndex].relative) return own;
  const baseline = measuredFigure(study.points[point.baseline], plotIndex);
  if (baseline.gap) return {gap: 'no baseline', why: `its baseline is ${baseline.gap}: ${baseline.why}`};
  if (baseline.value === 0) return {gap: 'baseline 0', why: `it is ${formatCount(own.value)}, and its baseline is 0`};
  return {value: own.value / baseline.value};
}

// Over every program or none, since means of different programs cannot be compared.
function geometricMean(figures) {
  const lacking = figures.filter((figure) => !(figure.value > 0)).length;
  if (lacking) return {gap: 'no mean', why: `${lacking} of ${figures.length} programs have no figure, or 0`};
  return {value: Math.exp(sum(figures.map(({value}) => Math.log(value))) / figures.length)};
}

const hasMeans = (study) => study.axes[0].values.length > 1;
const columnNames = (study) => [...study.axes[0].values, ...(hasMeans(study) ? ['Geometric mean'] : [])];

// A figure for each of columnNames, at a position on every axis but the program's.
function figuresAt(study, position, plotIndex) {
  const figures = study.axes[0].values.map((name, program) =>
    plottedFigure(study, pointAt(study, [program, ...position]), plotIndex));
  return hasMeans(study) ? [...figures, geometricMean(figures)] : figures;
}

const WEIGHTED_SPEEDUP = 'weighted_speedup';

function formulaOf({numerator, denominator}) {
  if (numerator[0] === WEIGHTED_SPEEDUP) return 'The sum of each program’s IPC over its IPC alone on the baseline';
  const side = (keys) => (keys.length > 1 && denominator.length ? `(${keys.join(' + ')})` : keys.join(' + ') || '1');
  return side(numerator) + (denominator.length ? ` / ${side(denominator)}` : '');
}

function unitOf(study, {numerator, denominator}) {
  if (numerator[0] === WEIGHTED_SPEEDUP) return 'ratio';
  const side = (keys) => [...new Set(keys.map((key) => study.catalog[key]?.unit ?? key))].join(' + ') || '1';
  if (!denominator.length) return side(numerator);
  return side(numerator) === side(denominator) ? 'ratio' : `${side(numerator)} / ${side(denominator)}`;
}
