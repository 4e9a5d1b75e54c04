'use strict';
// Unpacks the data that report_data.cpp writes.

const REPORT = JSON.parse(byId('data').textContent);
const GPU = REPORT.gpu;
const WARP_SIZE = 32;
const SECTOR_BYTES = 32;

const STATE_LOOKS = {
  issuing: ['issuing', '#14804f', 'The warp issues an instruction.'],
  ready: ['not chosen', '#a9dbbd', 'The warp is ready, but its scheduler picks another.'],
  dependency: ['arithmetic result', '#f2c94c', 'An operand is on its way from an arithmetic unit.'],
  unit_busy: ['lanes busy', '#e8873a', 'The lanes that the instruction needs are taken.'],
  short_memory: ['shared or constant memory', '#a463d1', 'An operand is on its way from shared or constant memory, a shuffle or an mbarrier.'],
  long_memory: ['global memory', '#6c9be0', 'An operand is on its way from global or local memory, or a texture.'],
  memory_queue: ['memory queue full', '#d9476b', 'The load/store unit has not yet taken earlier instructions.'],
  barrier: ['barrier', '#55bcc4', 'The warp waits for the rest of its block.'],
  branch: ['branch', '#a9754f', 'A branch is being resolved.'],
  fetch: ['fetch', '#c3c9d2', 'The next instruction has not arrived.'],
  fence: ['fence', '#34508c', 'The warp waits at a fence, or for asynchronous copies.'],
  warpgroup: ['warpgroup product', '#8a9a1f', 'The warp waits for its wgmma, or for room to start another.'],
  cluster: ['cluster or earlier grid', '#1f7480', "The warp waits at its cluster's barrier, or for the launch before its own."],
  sleep: ['sleep', '#707b8a', 'The warp sleeps.'],
};
const STATES = GPU.states.map((key, index) => {
  const [name, colour, meaning] = STATE_LOOKS[key] ?? [key, '#ffffff', ''];
  return {key, index, name, colour, meaning};
});
const SHOWN_STATES = Object.keys(STATE_LOOKS).map(key => STATES.find(state => state.key === key));
const ISSUING = GPU.states.indexOf('issuing');

const lanesOf = mask => upTo(WARP_SIZE).filter(lane => mask >>> lane & 1);

// The columns of an instruction's row, which add up over a line.
const TALLIES = ['executions', 'activeLanes', 'workingLanes', 'requests', 'sectors', 'leastSectors', 'wavefronts',
  'conflicts', 'sameWordTurns', 'splits', 'awaited', 'stranded', 'lines', 'sameWordSectors'];

function totalOf(instructions) {
  const total = {cycles: STATES.map(({index}) => sum(instructions, each => each.cycles[index]))};
  for (const key of [...TALLIES, 'time', 'wastedSectors', 'lineRequests', 'bankRequests']) {
    total[key] = sum(instructions, each => each[key]);
  }
  return total;
}

function unpackInstructions(kernel, rows) {
  const profiles = new Map(rows.map(row => [row[0], row.slice(1)]));
  return kernel.code.map(([text, kind, role, bytes, ptxLine, file, sourceLine, address], pc) => {
    const row = profiles.get(pc) ?? [...TALLIES.map(() => 0), STATES.map(() => 0), [], []];
    const [cycles, accesses, branches] = row.slice(TALLIES.length);
    const each = {pc, text, kind, role, bytes, ptxLine, file, sourceLine, address, cycles, accesses, branches,
      time: sum(cycles)};
    TALLIES.forEach((key, index) => { each[key] = row[index]; });
    each.lineRequests = each.sectors ? each.requests : 0;
    each.bankRequests = each.wavefronts ? each.requests : 0;
    each.wastedSectors = Math.max(0, each.sectors - each.leastSectors);
    return each;
  });
}

// Gives each warp slot its stays, waits and issues, each in order of time.
function unpackTimeline(packed) {
  const slots = new Map();
  const at = slot => slots.get(slot) ?? slots.set(slot, {slot, stays: [], waits: [], issues: []}).get(slot);
  for (const [slot, start, end, block, warp] of packed.stays) at(slot).stays.push({start, end, block, warp});
  for (let index = 0, start = 0; index < packed.waits.length; index += 5) {
    const [step, cycles, slot, state, pc] = packed.waits.slice(index, index + 5);
    start += step;
    at(slot).waits.push({start, end: start + cycles, state, pc});
  }
  for (let index = 0, start = 0; index < packed.issues.length; index += 10) {
    const [step, slot, pc, idle, guarded, read, accessed, written, sectors, wavefronts] =
      packed.issues.slice(index, index + 10);
    start += step;
    at(slot).issues.push({start, end: start + 1, state: ISSUING, pc, slot, active: ~idle, working: ~idle ^ guarded,
      read, accessed, written, sectors, wavefronts});
  }
  packed.overview?.rows.forEach((row, slot) => { if (row) at(slot).overview = row; });
  return {...packed, rows: [...slots.values()].sort((a, b) => a.slot - b.slot)};
}

// The index of the first of `spans` that ends after `cycle`.
function firstEndingAfter(spans, cycle) {
  let low = 0;
  for (let high = spans.length; low < high;) {
    const middle = (low + high) >> 1;
    if (spans[middle].end > cycle) high = middle;
    else low = middle + 1;
  }
  return low;
}

function spanAt(spans, cycle) {
  const span = spans[firstEndingAfter(spans, cycle)];
  return span?.start <= cycle ? span : undefined;
}

function unpackLaunch(packed) {
  const kernel = REPORT.kernels[packed.kernel];
  const instructions = unpackInstructions(kernel, packed.instructions);
  const count = (...names) => sum(names, name => packed.counters[name] ?? 0);
  const total = totalOf(instructions);
  return {
    ...packed, kernel, instructions, count, total,
    timeline: packed.timeline && unpackTimeline(packed.timeline),
    seconds: packed.cycles / GPU.clockHz,
    dramBytes: count('dram_read_bytes', 'dram_write_bytes'),
    l2Bytes: SECTOR_BYTES * count('l2_read_sectors', 'l2_write_sectors', 'l2_atomic_sectors'),
    rowAccesses: count('dram_row_hits', 'dram_row_misses', 'dram_row_conflicts'),
    laneUse: ratio(total.workingLanes, WARP_SIZE * total.executions),
    residentWarps: ratio(count('active_warp_cycles'), packed.smCycles),
    timeShare: (...keys) => ratio(sum(keys, key => total.cycles[GPU.states.indexOf(key)]), total.time),
  };
}

function placeOf(launch, instruction) {
  const source = launch.kernel.sources[instruction.file];
  if (source && instruction.sourceLine) return `${source.file.split('/').pop()}:${instruction.sourceLine}`;
  if (instruction.ptxLine) return `PTX line ${instruction.ptxLine}`;
  return instruction.address ? `address ${instruction.address}` : `instruction ${instruction.pc}`;
}

// Only NVIDIA's instructions have an address.
const addressedText = ({address, text}) => address ? `${address}  ${text}` : text;

const warpName = ({warp, block}) => `warp ${warp} of block (${block.join(',')})`;
