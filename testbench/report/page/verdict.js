'use strict';
// Works out from the counters what limits a launch. docs/report.md states these rules.

const SATURATED = 0.6;
const PIPE_NAMES = {integer: 'Integer lanes', heavy: 'FP32 and multiply lanes', light: 'FP32 lanes',
  uniform: 'Uniform datapath', float64: 'FP64 lanes', special: 'Special function units', tensor: 'Tensor cores'};

// How much of each resource's peak the launch used, the busiest first.
function limitsOf(launch) {
  const {count, total} = launch;
  const pipes = Object.entries(PIPE_NAMES).map(([pipe, name]) => ({
    key: 'pipe', name, share: ratio(count(`${pipe}_pipe_cycles`), count('scheduler_cycles')),
    title: 'The share of cycles in which the busiest kind of lanes is taken, while an SM has work.'}));
  return [
    {key: 'dram', name: 'DRAM bandwidth', share: ratio(launch.dramBytes, launch.seconds * GPU.dramPeak),
      title: `Of ${scaled(GPU.dramPeak, 'B/s')}.`},
    GPU.hasL2 && {key: 'l2', name: 'L2 bandwidth', share: ratio(launch.l2Bytes, launch.seconds * GPU.l2Peak),
      title: `Of ${scaled(GPU.l2Peak, 'B/s')}.`},
    {key: 'shared', name: 'Shared memory banks', share: ratio(total.wavefronts * GPU.wavefrontCycles, launch.smCycles),
      title: 'The share of cycles in which the banks serve a wavefront, while an SM has work.'},
    {key: 'issue', name: 'Instruction issue',
      share: ratio(count('issue_cycles') * GPU.issueInterval, count('scheduler_cycles')),
      title: 'The share of its turns in which a scheduler issues, while an SM has work.'},
    largest(pipes, pipe => pipe.share),
  ].filter(Boolean).sort((a, b) => b.share - a.share);
}

// Things that the kernel wastes, each with the instruction that does it most.
function wasteOf(launch) {
  const {total, instructions, occupancy} = launch;
  const threads = launch.block[0] * launch.block[1] * launch.block[2];
  const filled = threads / (WARP_SIZE * Math.ceil(threads / WARP_SIZE));
  const waste = {};
  if (total.conflicts > 0.25 * total.wavefronts) {
    const worst = largest(instructions, each => each.conflicts);
    waste.conflicts = {worst, title: 'Bank conflicts', text:
      'Lanes that want different words of one shared-memory bank must take turns, called wavefronts, and ' +
      `${percent(total.conflicts / total.wavefronts)} of all wavefronts are such extra turns. The worst access takes ` +
      `${brief(worst.wavefronts / worst.requests)} in place of ${brief((worst.wavefronts - worst.conflicts) / worst.requests)}; ` +
      "padding the array's rows often cures this."};
  }
  if (total.sameWordTurns > 0.25 * total.wavefronts) {
    const worst = largest(instructions, each => each.sameWordTurns);
    waste.contention = {worst, title: 'Atomics on one word', text:
      'Lanes that update the same word of shared memory must take turns, called wavefronts, and ' +
      `${percent(total.sameWordTurns / total.wavefronts)} of all wavefronts are such extra turns. The worst atomic takes ` +
      `${brief(worst.wavefronts / worst.requests)}. Padding cannot help: combine the lanes' values first, or spread ` +
      'them over several copies of the word.'};
  }
  if (total.wastedSectors > 0.4 * total.sectors) {
    const worst = largest(instructions, each => each.wastedSectors);
    waste.scattered = {worst, title: 'Uncoalesced accesses', text:
      `Warps ask for ${brief(total.sectors / (total.sectors - total.wastedSectors))} times the sectors that their ` +
      `data would fill. The worst access takes ${brief(worst.sectors / worst.requests)} in place of ` +
      `${brief(worst.leastSectors / worst.requests)}; neighbouring lanes should touch neighbouring addresses.`};
  }
  if (launch.laneUse < 0.75 * filled) {
    const splitter = largest(instructions, each => each.splits);
    waste.divergence = {
      worst: splitter.splits ? splitter : largest(instructions, each => each.activeLanes - each.workingLanes),
      title: 'Divergence', text:
      `An instruction does work in ${brief(WARP_SIZE * launch.laneUse)} of a warp's 32 lanes on average, because ` +
      'lanes that take different paths must take turns.'};
  }
  if (filled < 0.9) {
    waste.partial = {title: 'Warps that are not full', text:
      `A block of ${counted(threads, 'thread')} leaves ${percent(1 - filled)} of its lanes empty.`};
  }
  if (launch.finished && launch.smsUsed < 0.75 * GPU.sms) {
    waste.grid = {title: 'A small grid', text: `Only ${launch.smsUsed} of the ${GPU.sms} SMs got a block.`};
  } else if (occupancy.warps <= occupancy.maxWarps / 2) {
    waste.occupancy = {title: 'Low occupancy', text:
      `An SM holds ${occupancy.warps} of its ${occupancy.maxWarps} warps, for lack of ${resourceName(occupancy.limit)}.`};
  }
  if (launch.count('local_load_requests', 'local_store_requests') > 0.03 * total.executions) {
    waste.local = {worst: largest(instructions, each => each.kind === 'local' ? each.sectors : 0),
      title: 'Local memory', text: `Each thread keeps ${whole(launch.localBytes)} bytes of spilled registers, ` +
      'arrays or stack in memory.'};
  }
  if (launch.dramBytes > 0.1 * launch.seconds * GPU.dramPeak && launch.count('dram_row_hits') < 0.4 * launch.rowAccesses) {
    waste.rows = {title: 'DRAM row misses', text:
      `Only ${percent(launch.count('dram_row_hits') / launch.rowAccesses)} of DRAM accesses find their row open.`};
  }
  return waste;
}

const resourceName = key => ({warps: 'warp slots', blocks: 'block slots'})[key] ?? key.replace('_', ' ');

function saturationVerdict(launch, limit) {
  const used = percent(Math.min(1, limit.share));
  switch (limit.key) {
    case 'dram': return {title: 'DRAM bandwidth', text:
      `It moves ${scaled(launch.dramBytes / launch.seconds, 'B/s')}, which is ${used} of the DRAM's peak. To go ` +
      'faster it must move fewer bytes.'};
    case 'l2': return {title: 'L2 bandwidth', text:
      `The L2 runs at ${used} of its peak. Reuse within an SM, in shared memory or registers, would relieve it.`};
    case 'shared': return {title: 'Shared memory bandwidth', text:
      `The banks are busy in ${used} of the cycles. Keeping more in registers would relieve them.`};
    case 'issue': return {title: 'Instruction issue', text:
      `The schedulers issue in ${used} of their turns. To go faster it must run fewer instructions.`};
    default: return {title: 'Arithmetic', text: `${limit.name} are busy in ${used} of the cycles.`};
  }
}

const LONG_LOADS = ['global', 'local', 'generic', 'texture'];

// The load for whose value warps spend most time in this state, if it is a wait for one.
function awaitedLoad(launch, state) {
  if (!['long_memory', 'short_memory'].includes(state.key)) return undefined;
  const loads = launch.instructions.filter(each =>
    each.awaited > 0 && LONG_LOADS.includes(each.kind) === (state.key === 'long_memory'));
  return largest(loads, each => each.awaited);
}

function loadCost(load) {
  const [count, unit] = load.sectors ? [load.sectors, 'sector'] : [load.wavefronts, 'wavefront'];
  const mean = brief(ratio(count, load.requests));
  return count ? ` The load that they wait for longest takes ${mean} ${unit}${mean === '1' ? '' : 's'} a request.` : '';
}

// With no resource near its peak, the warps are waiting: for what?
function waitingVerdict(launch, state) {
  const warps = `an SM holds ${brief(launch.residentWarps)} warps on average`;
  const [title, cause] = {
    long_memory: ['Memory latency', `waiting for global memory, and ${warps}. More warps, or more loads in flight ` +
      'from each, would hide the wait'],
    short_memory: ['Shared memory latency', `waiting for shared or constant memory, and ${warps}`],
    memory_queue: ['The load/store unit', 'queueing for it. Fewer, wider accesses would help'],
    dependency: ['Dependent instructions', `waiting for the result of an earlier instruction, and ${warps}. More ` +
      'warps, or independent work in each, would fill the gaps'],
    unit_busy: ['Arithmetic', 'waiting for lanes that are taken'],
    barrier: ['Barriers', 'at barriers, waiting for the slowest warp of their block'],
    branch: ['Branches', `waiting for branches to resolve, and ${warps}. Unrolling would help`],
    fetch: ['Instruction fetch', 'waiting for instructions: the run is too short to warm the instruction cache, or ' +
      'its code too long to stay there'],
    fence: ['Fences', 'at fences, or waiting for asynchronous copies'],
    sleep: ['Sleeping', 'asleep'],
  }[state.key];
  const load = awaitedLoad(launch, state);
  return {title, worst: load ?? largest(launch.instructions, each => each.cycles[state.index]), text:
    `No unit is near its peak. Warps spend ${percent(launch.timeShare(state.key))} of their time ${cause}.` +
    (load ? loadCost(load) : '')};
}

// Returns the main limit, and the other findings. A stopped launch gets no headline, so it keeps them all.
function verdictOf(launch) {
  const [limit] = limitsOf(launch);
  const waste = wasteOf(launch);
  const wait = largest(SHOWN_STATES.filter(state => !['issuing', 'ready'].includes(state.key)),
    state => launch.timeShare(state.key));
  const saturated = limit.share >= SATURATED;
  const cause = saturated ? limit.key : wait.key;
  const {conflicts, sameWordTurns} = launch.total;
  const replayShare = ratio((conflicts + sameWordTurns) * GPU.wavefrontCycles, launch.smCycles);
  const replays = sameWordTurns > conflicts ? waste.contention : waste.conflicts;
  const root = (replayShare >= 0.3 && (!saturated || cause === 'shared') && replays) ||
    (['l2', 'memory_queue'].includes(cause) && waste.scattered) ||
    (['issue', 'pipe', 'dependency', 'unit_busy', 'branch'].includes(cause) && waste.divergence);
  const main = root || (saturated ? saturationVerdict(launch, limit) : waitingVerdict(launch, wait));
  return {main, others: Object.values(waste).filter(finding => finding !== main || !launch.finished)};
}
