'use strict';
// The launch against the machine: occupancy, memory traffic, DRAM rows and the roofline.

function showOccupancy(launch) {
  const {blocks, warps, maxWarps, limit, byLimit} = launch.occupancy;
  const most = Math.max(...Object.values(byLimit));
  const size = Math.min(20, Math.floor(640 / maxWarps));
  const perBlock = warps / blocks;
  const slots = upTo(maxWarps).map(slot => box(slot * size, 0, size - 1, 22,
    slot >= warps ? '#e6e9ee' : Math.floor(slot / perBlock) % 2 ? COLOURS.soft : COLOURS.accent));
  show('occupancy',
    html('div', {},
      html('p', {}, `An SM has room for ${counted(blocks, 'block')} of ${counted(perBlock, 'warp')}: `,
        html('b', {}, `${warps} of its ${maxWarps} warp slots`), `, limited by ${resourceName(limit)}.`),
      picture(size * maxWarps, 22, 'Warp slots, shaded by block', slots),
      html('p', {}, `A thread takes ${counted(launch.registers, 'register')}, and a block ` +
        `${counted(launch.sharedBytes, 'byte')} of shared memory.`,
        launch.smCycles > 0 && ` While busy, an SM held ${brief(launch.residentWarps)} warps on average.`)),
    html('div', {}, html('h3', {style: 'margin-top:6px'}, 'Blocks that each resource would allow'),
      meters(Object.entries(byLimit).map(([key, allowed]) => ({name: resourceName(key), share: allowed / most,
        text: whole(allowed), colour: allowed === blocks ? COLOURS.bad : COLOURS.soft})))));
}

function showTraffic(launch) {
  const {count} = launch;
  const sectors = (...names) => SECTOR_BYTES * count(...names);
  const hits = (part, all) => count(all) ? `${percent(count(part) / count(all))} hits` : '';
  const levels = [
    {name: 'SMs', note: `${launch.smsUsed} used`, read: sectors('global_load_sectors', 'local_load_sectors'),
      written: sectors('global_store_sectors', 'local_store_sectors', 'global_atomic_sectors', 'global_reduce_sectors')},
    GPU.hasL1 && {name: 'L1', note: hits('l1_load_hit_sectors', 'global_load_sectors'), read: sectors('l2_read_sectors'),
      written: sectors('l2_write_sectors', 'l2_atomic_sectors')},
    {name: GPU.hasL2 ? 'L2' : 'Crossbar', note: GPU.hasL2 ? hits('l2_read_hit_sectors', 'l2_read_sectors') : '',
      read: count('dram_read_bytes'), written: count('dram_write_bytes')},
    {name: 'DRAM', note: `${percent(ratio(launch.dramBytes, launch.seconds * GPU.dramPeak))} of peak`},
  ].filter(Boolean);
  const WIDTH = 640, NODE = 82, HEIGHT = 124;
  const step = (WIDTH - NODE) / (levels.length - 1);
  const most = Math.max(1, ...levels.flatMap(level => [level.read ?? 0, level.written ?? 0]));
  const flow = (from, to, y, bytes, colour, textY) => {
    const half = Math.max(0.5, 14 * bytes / most), neck = to - 12 * Math.sign(to - from);
    return [svg('path', {fill: bytes ? colour : COLOURS.rule,
      d: `M${from} ${y - half}H${neck}v-4L${to} ${y}L${neck} ${y + half + 4}v-4H${from}z`}),
    label((from + to) / 2, textY, scaled(bytes, 'B'), {'text-anchor': 'middle', 'font-size': 12})];
  };
  show('traffic', picture(WIDTH, HEIGHT, 'Bytes between the levels of memory', levels.map((level, index) => {
    const x = index * step;
    return [svg('rect', {x: x + 0.5, y: 18, width: NODE - 1, height: HEIGHT - 36, rx: 6, fill: '#f3f5f8', stroke: '#c3c9d2'}),
      label(x + NODE / 2, 58, level.name, {'text-anchor': 'middle', 'font-size': 15, 'font-weight': 700}),
      label(x + NODE / 2, 76, level.note, {'text-anchor': 'middle', class: 'faint', 'font-size': 12}),
      level.read !== undefined && [flow(x + step - 4, x + NODE + 4, 40, level.read, COLOURS.accent, 14),
        flow(x + NODE + 4, x + step - 4, 84, level.written, COLOURS.warn, 119)]];
  })), legend([{text: 'read', colour: COLOURS.accent}, {text: 'written', colour: COLOURS.warn}]));

  const outcomes = [
    ['dram_row_hits', 'hit: the row is open', COLOURS.good],
    ['dram_row_misses', 'miss: the bank is idle', COLOURS.warn],
    ['dram_row_conflicts', 'conflict: another row must close first', COLOURS.bad],
  ].map(([name, text, colour]) => ({colour, share: ratio(count(name), launch.rowAccesses), text: `${whole(count(name))} ${text}`}));
  show('rows', launch.rowAccesses ? [bar(outcomes), legend(outcomes)] : html('p', {class: 'faint'}, 'No access reached DRAM.'));
}

function showRoofline(launch) {
  const kinds = Object.keys(launch.operations).filter(kind => GPU.peaks[kind]);
  const floats = kinds.filter(kind => kind !== 'integer');
  const kind = largest(floats.length ? floats : kinds, each => launch.operations[each] / GPU.peaks[each]);
  if (!kind || !launch.dramBytes) {
    show('roofline', html('p', {class: 'faint'}, `This launch ${kind ? 'moved no bytes through DRAM' : 'did no arithmetic'}, ` +
      'so it has no place on the roofline.'));
    return;
  }
  const WIDTH = 640, HEIGHT = 215, LEFT = 70, RIGHT = WIDTH - 24, BOTTOM = HEIGHT - 34;
  const operations = launch.operations[kind];
  const intensity = operations / launch.dramBytes, rate = operations / launch.seconds;
  const decades = values => [Math.floor(Math.log10(Math.min(...values)) - 0.2), Math.ceil(Math.log10(Math.max(...values)) + 0.2)];
  const roofs = Object.entries(GPU.peaks).filter(([each]) => each === kind || each === 'FP32' || each === 'tensor');
  const [left, right] = decades([0.2, intensity, ...roofs.map(([, peak]) => 3 * peak / GPU.dramPeak)]);
  const [low, high] = decades([rate, 2 * 10 ** left * GPU.dramPeak, ...roofs.map(([, peak]) => peak)]);
  const xOf = value => LEFT + (Math.log10(value) - left) / (right - left) * (RIGHT - LEFT);
  const yOf = value => BOTTOM - (Math.log10(value) - low) / (high - low) * (BOTTOM - 8);
  const start = Math.max(10 ** left, 10 ** low / GPU.dramPeak);
  const roof = Math.min(GPU.peaks[kind], intensity * GPU.dramPeak);
  const unit = kind === 'integer' ? 'OP/s' : 'FLOP/s';
  show('roofline', picture(WIDTH, HEIGHT, 'Roofline',
    upTo(right - left + 1).map(index => 10 ** (left + index)).map(value => [rule(xOf(value), 8, xOf(value), BOTTOM, '#eceff3'),
      label(xOf(value), BOTTOM + 14, brief(value), {'text-anchor': 'middle', class: 'faint'})]),
    upTo(high - low + 1).map(index => 10 ** (low + index)).map(value => [rule(LEFT, yOf(value), RIGHT, yOf(value), '#eceff3'),
      label(LEFT - 6, yOf(value) + 4, scaled(value, ''), {'text-anchor': 'end', class: 'faint'})]),
    label((LEFT + WIDTH) / 2, HEIGHT - 3, 'operations for each byte of DRAM traffic', {'text-anchor': 'middle', class: 'faint'}),
    label(-BOTTOM / 2, 14, 'operations a second', {'text-anchor': 'middle', class: 'faint', transform: 'rotate(-90)'}),
    roofs.sort(([a], [b]) => (a === kind) - (b === kind)).map(([each, peak]) => [
      svg('path', {fill: 'none', stroke: each === kind ? COLOURS.accent : '#c3c9d2', 'stroke-width': each === kind ? 2 : 1,
        d: `M${xOf(start)} ${yOf(start * GPU.dramPeak)}L${xOf(peak / GPU.dramPeak)} ${yOf(peak)}H${RIGHT}`}),
      label(RIGHT - 4, yOf(peak) + (each === kind && peak <= GPU.peaks.FP32 ? 13 : -4), `${each} ${scaled(peak, '')}`,
        {'text-anchor': 'end', class: each === kind ? undefined : 'faint'})]),
    rule(xOf(intensity), yOf(rate), xOf(intensity), yOf(roof), '#c3c9d2'),
    svg('circle', {cx: xOf(intensity), cy: yOf(rate), r: 5.5, fill: COLOURS.bad})),
  html('p', {}, html('b', {}, scaled(rate, unit)), ` of ${kind} work at ${brief(intensity)} operations a byte: ` +
    `${percent(rate / roof)} of the roof there, which is set by ${roof < GPU.peaks[kind] ? 'DRAM' : 'the lanes'}.`));
}
