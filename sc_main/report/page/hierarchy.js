// The memory hierarchy: a box for each level with its hit rate, and arrows with the traffic between them.

const SECTOR_BYTES = 32;

const hitRate = (counters, block) =>
  quotient(counters[`${block}.hits`], counters[`${block}.hits`] + counters[`${block}.misses`]);
const l2Bytes = (counters) => SECTOR_BYTES * (counters['gpu.l2.hits'] + counters['gpu.l2.misses']);
const dramBytes = (counters) => counters['gpu.dram.read_bytes'] + counters['gpu.dram.write_bytes'];

function levelBox(name, size, share, shareName, lines) {
  const known = share !== undefined;
  return element('div', {className: 'level'},
    element('h3', {}, name), element('p', {}, size),
    element('strong', {}, known ? `${formatPercent(share)} ${shareName}` : 'Not used'),
    element('div', {className: 'meter'}, element('div', {style: `width: ${known ? 100 * share : 0}%`})),
    lines.map((line) => element('p', {}, line)));
}

function trafficArrows(readBytes, writtenBytes) {
  const arrow = (bytes, verb) => [
    element('div', {}, `${formatBytes(bytes)} ${verb}`),
    element('div', {className: `arrow ${verb}${bytes ? '' : ' idle'}`}),
  ];
  return element('div', {className: 'traffic'}, arrow(readBytes, 'read'), arrow(writtenBytes, 'written'));
}

function hierarchyDiagram(run, {counters, duration}) {
  const {gpu} = run.config;
  const bytesOf = (key) => SECTOR_BYTES * counters[key];
  const bandwidth = (bytes, peak) => {
    const rate = quotient(1e9 * bytes, duration);
    return [formatRate(rate, 'B'), `${formatPercent(rate / peak)} of ${formatRate(peak, 'B')}`];
  };
  const rowHits = counters['gpu.dram.row_hits'];
  const passes = quotient(counters['gpu.sm.shared.passes'], counters['gpu.sm.shared.accesses']);
  const sharedLines = passes ? [`${formatCount(counters['gpu.sm.shared.accesses'])} shared accesses`,
                                `${formatNumber(passes)} bank passes each`] : ['No shared accesses'];
  const mergedBytes = bytesOf('gpu.l1.merged_misses');
  const atomicLines = counters['gpu.l2.atomics'] ? [`${formatCount(counters['gpu.l2.atomics'])} atomic requests`] : [];
  return element('div', {className: 'hierarchy'},
    levelBox('SMs', `${gpu.sms} at ${gpu.clock}`, hitRate(counters, 'gpu.mmu.l1_tlb'), 'TLB hits',
             [countOf(counters['gpu.mmu.walks'], 'page walk', 'page walks'), ...sharedLines]),
    trafficArrows(bytesOf('gpu.l1.hits') + bytesOf('gpu.l1.misses'), bytesOf('gpu.l1.written_sectors')),
    levelBox('L1', `${gpu.l1?.size} in each SM`, hitRate(counters, 'gpu.l1'), 'load hits',
             mergedBytes ? [`${formatBytes(mergedBytes)} of misses joined a fetch under way`] : []),
    trafficArrows(bytesOf('gpu.l1.misses') - mergedBytes, bytesOf('gpu.l1.written_sectors')),
    levelBox('L2', `${gpu.l2.size} in ${gpu.l2.banks} banks`, hitRate(counters, 'gpu.l2'), 'hits',
             [`${formatBytes(l2Bytes(counters))} accessed`,
              ...bandwidth(l2Bytes(counters), run.peaks.l2), ...atomicLines]),
    trafficArrows(counters['gpu.dram.read_bytes'], counters['gpu.dram.write_bytes']),
    levelBox('DRAM', `${gpu.memory?.size}, ${gpu.dram.channels} channels`,
             quotient(rowHits, rowHits + counters['gpu.dram.row_misses']), 'row hits',
             bandwidth(dramBytes(counters), run.peaks.dram)));
}

function addHierarchy(main, run) {
  const {bar, body} = addCard(main, 'hierarchy', 'Memory hierarchy');
  const whole = {name: 'Whole run, with copies', counters: run.counters,
                 duration: run.counters['sim.time_ns'] - (run.counters['sim.fast_forward_ns'] ?? 0)};
  const scopes = [...run.kernels, whole];
  const show = (index) => {
    const {counters} = scopes[index];
    body.replaceChildren(
      hierarchyDiagram(run, scopes[index]),
      note('The L2’s box also counts atomics, copies and page walks; the arrows to its left do not. ' +
           `Over the link to the host: ${formatBytes(counters['gpu.link.dma_read_bytes'])} read, ` +
           `${formatBytes(counters['gpu.link.dma_write_bytes'])} written.`));
  };
  bar.append(chooser('For', scopes.map((scope) => scope.name), 0, show));
  show(0);
}
