// The page of one run.

const ENDINGS = new Map([['deadlock', 'ended in a deadlock'], ['max_time', 'reached --max-time'],
                         ['interrupt', 'was interrupted']]);

const quoteWord = (word) => (/^[^\s'"]+$/.test(word) ? word : `'${word}'`);

// Longest first, each with its total duration and the colour that it has in every chart.
function rankKernels(kernels) {
  const timed = kernels.map((kernel) => ({...kernel, duration: sum(kernel.spans.map(([, duration]) => duration))}));
  timed.sort((first, second) => second.duration - first.duration);
  return timed.map((kernel, rank) => ({...kernel, colour: rank < MOST_TIMELINE_KERNELS ? colourAt(rank) : GREY}));
}

// The time in which at least one of the spans was under way.
function busyTime(spans) {
  let busy = 0;
  let reached = 0;
  for (const [start, duration] of [...spans].sort((first, second) => first[0] - second[0])) {
    busy += Math.max(0, start + duration - Math.max(start, reached));
    reached = Math.max(reached, start + duration);
  }
  return busy;
}

function addWarnings(main, run) {
  if (run.ending !== 'exit') {
    const cause = ENDINGS.get(run.ending) ?? run.ending;
    main.append(warning(`This run was cut short: it ${cause}. The figures go up to then.`));
  } else if (run.status !== 0) {
    main.append(warning(`The program exited with status ${run.status}.`));
  }
  if (run.mode === 'lt') {
    main.append(warning('This run was loosely timed, so its times are only rough. Stalls, the memory hierarchy and ' +
                        'the roofline need a run with --mode at.'));
  }
}

function addTiles(main, run, launches, copies) {
  const tiles = [
    ['Simulated time', formatDuration(run.counters['sim.time_ns'])],
    [`In ${countOf(launches.length, 'launch', 'launches')}`, formatDuration(busyTime(launches))],
    [`In ${countOf(copies.length, 'copy or fill', 'copies and fills')}`, formatDuration(busyTime(copies))],
    ['Warp instructions', formatCount(run.counters['gpu.warp_instructions'])],
    ['Host instructions', formatCount(run.counters['host.instructions'])],
  ];
  main.append(element('div', {className: 'tiles'},
    tiles.map(([name, figure]) => element('div', {className: 'tile'}, element('strong', {}, figure), name))));
}

function addKernelTable(main, run, overlaps) {
  const {body} = addCard(main, 'kernels', 'Kernels');
  if (!run.kernels.length) return body.append(note('No kernel ran.'));
  const {warp_size: lanes, sm} = run.config.gpu;
  const rows = run.kernels.map(({name, spans, duration, cycles, counters}) => {
    const unfinished = spans.filter(([, , completed]) => !completed).length;
    const instructions = counters['gpu.warp_instructions'];
    const warpSlots = (counters['gpu.sm.active_cycles'] * sm.max_threads) / lanes;
    return [
      name,
      unfinished ? {text: `${formatExact(spans.length)} (${unfinished} unfinished)`, className: 'gap'}
                 : formatExact(spans.length),
      formatDuration(duration),
      formatCount(instructions),
      formatPercent(counters['gpu.thread_instructions'] / (instructions * lanes)),
      run.mode === 'lt' ? ABSENT : formatNumber(instructions / cycles),
      formatPercent(counters['gpu.sm.warp_cycles'] / warpSlots),
      formatPercent(hitRate(counters, 'gpu.l1')),
      formatPercent(hitRate(counters, 'gpu.l2')),
      formatBytes(dramBytes(counters)),
    ];
  });
  body.append(table(['Kernel', 'Launches', 'Time', 'Warp instructions', 'Active lanes', 'IPC', 'Occupancy', 'L1 hits',
                     'L2 hits', 'DRAM traffic'], rows));
  if (overlaps) {
    body.append(note('Some launches overlap other work, which their counters then include.'));
  }
}

function addProgramTable(main, run) {
  const ipc = (instructions, cycles) => (run.mode === 'lt' ? ABSENT : formatNumber(instructions / cycles));
  const rows = run.accounts.map(({status, end, counters}, index) => [
    run.programs[index].map(quoteWord).join(' '),
    status === 0 ? '0' : {text: String(status ?? 'unfinished'), className: 'gap'},
    formatDuration(end),
    formatCount(counters['host.instructions']),
    ipc(counters['host.instructions'], counters['host.cycles']),
    formatCount(counters['gpu.warp_instructions']),
    ipc(counters['gpu.warp_instructions'], counters['gpu.cycles']),
    formatPercent(hitRate(counters, 'gpu.mmu.l1_tlb')),
  ]);
  addCard(main, 'programs', 'Programs').body.append(table(
    ['Program', 'Status', 'Ended at', 'Host instructions', 'Host IPC', 'Warp instructions', 'GPU IPC', 'TLB hits'], rows));
}

const flattenSettings = (settings, prefix = '') => Object.entries(settings).flatMap(([name, value]) =>
  (value instanceof Object ? flattenSettings(value, `${prefix}${name}.`) : [[prefix + name, String(value)]]));

function addReference(main, run) {
  const {body} = addCard(main, 'reference', 'In full');
  const counters = Object.entries(run.counters).map(([key, value]) =>
    [key, formatExact(value), run.catalog[key]?.unit ?? '', run.catalog[key]?.help ?? '']);
  body.append(
    folded('Every counter', table(['Counter', 'Total', 'Unit', 'Meaning'], counters, (column) => column !== 1)),
    folded('The machine', table(['Key', 'Value'], flattenSettings(run.config), () => true)));
}

function showRun(stats, main) {
  const run = {...stats, kernels: rankKernels(stats.kernels)};
  const {gpu} = run.config;
  const launches = run.kernels.flatMap((kernel) => kernel.spans);
  const copies = Object.values(run.copies).flat();
  const timeIfApart = sum(run.kernels.map(({duration}) => duration)) + busyTime(copies);

  addHeader(main, run.programs.map((words) => words.map(quoteWord).join(' ')).join(' + ') || 'Bare-metal run',
            `${countOf(gpu.sms, 'SM', 'SMs')} at ${gpu.clock} · ${gpu.l2.size} L2 · ` +
            `${formatRate(run.peaks.dram, 'B')} DRAM · ${run.mode === 'lt' ? 'loosely' : 'approximately'} timed`);
  addWarnings(main, run);
  addTiles(main, run, launches, copies);
  addTimeline(main, run);
  if (run.mode !== 'lt') {
    if (launches.length) {
      addStalls(main, run);
      addRoofline(main, run);
    }
    addHierarchy(main, run);
  }
  if (run.accounts.length > 1) addProgramTable(main, run);
  addKernelTable(main, run, busyTime([...launches, ...copies]) < timeIfApart);
  addReference(main, run);
}
