'use strict';
// Works out from the counters what limits a launch. docs/report.md states these rules.

const SATURATED = 0.6;
const COSTLY = 0.3;  // the share of a resource's time from which a waste of it can be the main limit
const PIPE_NAMES = {integer: 'Integer lanes', heavy: 'FP32 and multiply lanes', light: 'FP32 lanes',
  uniform: 'Uniform datapath', float64: 'FP64 lanes', special: 'Special function units', tensor: 'Tensor cores'};

// The busiest of the paths between the SMs that were used and the L2.
function crossbarShare({count, seconds, smsUsed}) {
  const {clusters, smRequest, smReply, clusterRequest, clusterReply} = GPU.crossbar;
  const share = (bytes, rate, paths) => ratio(bytes, seconds * GPU.l2ClockHz * rate * paths);
  const requests = count('crossbar_request_bytes'), replies = count('crossbar_reply_bytes');
  const clustersUsed = Math.min(clusters, smsUsed);
  return Math.max(share(requests, smRequest, smsUsed), share(requests, clusterRequest, clustersUsed),
    share(replies, smReply, smsUsed),
    share(replies - SECTOR_BYTES * count('l2_merged_sectors'), clusterReply, clustersUsed));
}

const hotLineShare = launch => ratio(launch.hotLine.l2Cycles, launch.seconds * GPU.l2ClockHz);

// How much of each resource's peak the launch used, the busiest first.
function limitsOf(launch) {
  const {count, total} = launch;
  const pipes = Object.entries(PIPE_NAMES).map(([pipe, name]) => ({
    key: 'pipe', name, share: ratio(count(`${pipe}_pipe_cycles`), count('scheduler_cycles')),
    title: 'The share of cycles in which the busiest kind of lanes is taken, while an SM has work.'}));
  pipes.push({key: 'pipe', name: 'Tensor cores, in wgmma', share: ratio(count('warpgroup_busy_cycles'), launch.smCycles),
    title: 'The share of cycles in which the tensor cores work on a warpgroup product, while an SM has work.'});
  const wavefronts = total.wavefronts + count('warpgroup_wavefronts', 'tma_wavefronts', 'cluster_wavefronts');
  return [
    count('tma_bytes') && {key: 'tma', name: 'Tensor memory accelerator', share: ratio(count('tma_bytes'), 4 * SECTOR_BYTES * launch.smCycles),
      title: 'Of its peak of a line in each cycle, while an SM has work.'},
    {key: 'dram', name: 'DRAM bandwidth', share: ratio(launch.dramBytes, launch.seconds * GPU.dramPeak),
      title: `Of ${scaled(GPU.dramPeak, 'B/s')}.`},
    GPU.hasL2 && {key: 'l2', name: 'L2 bandwidth', share: ratio(launch.l2Bytes, launch.seconds * GPU.l2Peak),
      title: `Of ${scaled(GPU.l2Peak, 'B/s')}.`},
    launch.hotLine.l2Cycles && {key: 'hot', name: 'Atomics on one line', share: hotLineShare(launch),
      title: 'The share of the time for which atomics hold the line of global memory that they update most.'},
    {key: 'crossbar', name: 'Crossbar', share: crossbarShare(launch),
      title: 'Of the peak between the SMs in use and the rest of the memory system, in the busier direction.'},
    {key: 'lsu', name: 'Load/store unit', share: ratio(total.lines, launch.smCycles),
      title: 'The share of cycles in which it sends a request for global or local memory, while an SM has work.'},
    {key: 'shared', name: 'Shared memory banks', share: ratio(wavefronts * GPU.wavefrontCycles, launch.smCycles),
      title: 'The share of cycles in which the banks serve a wavefront, while an SM has work.'},
    {key: 'issue', name: 'Instruction issue',
      share: ratio(count('issue_cycles') * GPU.issueInterval, count('scheduler_cycles')),
      title: 'The share of its turns in which a scheduler issues, while an SM has work.'},
    largest(pipes, pipe => pipe.share),
  ].filter(Boolean).sort((a, b) => b.share - a.share);
}

// Things that the kernel wastes, each with the instruction that does it most.
function wasteOf(launch, limit) {
  const {total, instructions, occupancy} = launch;
  const threads = launch.block[0] * launch.block[1] * launch.block[2];
  const filled = threads / (WARP_SIZE * Math.ceil(threads / WARP_SIZE));
  const waste = {};
  if (total.conflicts > 0.25 * total.wavefronts) {
    const worst = largest(instructions, each => each.conflicts);
    waste.conflicts = {worst, title: 'Bank conflicts', text:
      'Lanes that want different words of one shared-memory bank must take turns, called wavefronts, ' +
      `${GPU.multicast ? '' : 'as must lanes on this GPU that share more than one word between them, '}and ` +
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
  const hot = hotLineShare(launch) >= COSTLY;
  if (hot || total.sameWordSectors > 0.4 * total.sectors) {
    const worst = hot ? instructions[launch.hotLine.pc] : largest(instructions, each => each.sameWordSectors);
    waste.globalContention = {worst, title: 'Atomics on one word', text:
      'Updates of the same word of global memory must take turns, ' + (hot ?
        `whichever warps they come from, and those of one line fill ${percent(Math.min(1, hotLineShare(launch)))} of the time. ` :
        `and the worst atomic takes ${brief(worst.sectors / worst.requests)} sectors a request. `) +
      'Combine the values within a warp or a block first, or spread them over copies of the word in different lines.'};
  }
  if (total.wastedSectors > 0.4 * total.sectors) {
    const worst = largest(instructions, each => each.wastedSectors);
    waste.scattered = {worst, title: 'Uncoalesced accesses', text:
      `Warps ask for ${brief(total.sectors / (total.sectors - total.wastedSectors))} times the sectors that their ` +
      `data would fill. The worst access takes ${brief(worst.sectors / worst.requests)} in place of ` +
      `${brief(worst.leastSectors / worst.requests)}; neighbouring lanes should touch neighbouring addresses.`};
  }
  if (total.executions > 0 && launch.laneUse < 0.75 * filled) {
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
  // More warps cannot help once something that all the SMs share is saturated.
  const chipBound = limit.share >= SATURATED && ['dram', 'l2', 'hot'].includes(limit.key);
  if (!chipBound && launch.finished && launch.smsUsed < 0.75 * GPU.sms) {
    waste.grid = {title: 'A small grid', text: `Only ${launch.smsUsed} of the ${GPU.sms} SMs got a block.`};
  } else if (!chipBound && occupancy.warps <= occupancy.maxWarps / 2) {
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
    case 'crossbar': return {title: 'Crossbar bandwidth', text:
      `The path between the SMs and ${GPU.hasL2 ? 'the L2' : 'memory'} runs at ${used} of its peak. Reuse within an SM, in ` +
      'shared memory or registers, would relieve it.'};
    case 'lsu': return {title: 'The load/store unit', text:
      `It sends a request in ${used} of the cycles. To go faster the warps must touch fewer lines.`};
    case 'shared': return {title: 'Shared memory bandwidth', text:
      `The banks are busy in ${used} of the cycles. Keeping more in registers would relieve them.`};
    case 'tma': return {title: 'Bulk copies', text: `The tensor memory accelerator runs at ${used} of its peak.`};
    case 'issue': return {title: 'Instruction issue', text:
      `The schedulers issue in ${used} of their turns. To go faster it must run fewer instructions.`};
    default: return {title: 'Arithmetic', text: `${limit.name} are busy in ${used} of the cycles.`};
  }
}

// What a warp is waiting for when it waits for this instruction. A generic load counts by where it went.
function waitKind({kind, role, sectors, wavefronts}) {
  if (role === 'copy') return 'copy';
  if (kind === 'generic' && wavefronts && !sectors) return 'shared';
  return ['shared', 'constant', 'shuffle', 'mbarrier'].includes(kind) ? kind : 'global';
}

// The wait that takes most of the warps' time, with the instruction to blame. Several causes share a state, so
// waits for a value go by the instruction that gives it.
function longestWait({instructions, total}) {
  const loads = groupBy(instructions.filter(each => each.awaited > 0), waitKind);
  const forLoads = [...loads].map(([key, same]) =>
    ({key, time: sum(same, each => each.awaited), load: largest(same, each => each.awaited)}));
  const inStates = (key, ...more) => {
    const timeIn = ({cycles}) => sum([key, ...more], state => cycles[GPU.states.indexOf(state)]);
    return {key, time: timeIn(total), waiter: largest(instructions, timeIn)};
  };
  const timeFor = (...keys) => sum(forLoads, wait => keys.includes(wait.key) ? wait.time : 0);
  const fence = inStates('fence');
  fence.time -= timeFor('copy');
  // The waits for memory that no load explains are for a register that a queued access has yet to read.
  const queue = inStates('memory_queue', 'short_memory', 'long_memory');
  queue.time -= timeFor('global', 'shared', 'constant', 'shuffle', 'mbarrier');
  const others = ['fetch', 'dependency', 'unit_busy', 'barrier', 'branch', 'sleep', 'warpgroup', 'cluster']
   .map(key => inStates(key));
  return largest([...others, ...forLoads, fence, queue], wait => wait.time);
}

function loadCost(load) {
  const [count, unit] = load.sectors ? [load.sectors, 'sector'] : [load.wavefronts, 'wavefront'];
  const mean = brief(ratio(count, load.requests));
  return !count ? '' :
    ` The ${load.role || 'load'} that they wait for longest takes ${mean} ${unit}${mean === '1' ? '' : 's'} a request.`;
}

// Says what keeps an SM from holding more warps. It asks for more only if they fit and would have work: that of
// blocks that had to wait, or the rounds of a loop around `instruction`.
function warpAdvice(launch, instruction) {
  const {warps, maxWarps, blocks, limit} = launch.occupancy;
  const gridBlocks = launch.grid[0] * launch.grid[1] * launch.grid[2];
  const warpsInBlock = ratio(warps, blocks);
  const queued = gridBlocks > blocks * GPU.sms;
  if (queued && limit !== 'warps' && warps + warpsInBlock <= maxWarps) {
    return ` So would more warps, but an SM has room for only ${warps} of ${maxWarps}, for lack of ${resourceName(limit)}.`;
  }
  const loops = instruction.executions >= 2 * gridBlocks * warpsInBlock;
  return loops && 2 * gridBlocks <= blocks * GPU.sms ? " So would more warps, if they can share the loop's work." : '';
}

// With no resource near its peak, the warps are waiting: for what?
function waitingVerdict(launch, {key, time, load, waiter}) {
  const worst = load ?? waiter;
  const held = `and an SM holds ${brief(launch.residentWarps)} warps on average`;
  const hidden = remedy => `${held}. ${remedy} would hide the wait.${warpAdvice(launch, worst)}`;
  const independent = hidden('Independent work in each warp');
  const [title, cause] = {
    global: ['Memory latency', `waiting for global memory, ${hidden('More loads in flight from each warp')}`],
    copy: ['Asynchronous copies', `waiting for copies from global memory, ${hidden('Starting each copy earlier')}`],
    shared: ['Shared memory latency', `waiting for shared memory, ${independent}`],
    constant: ['Constant memory latency', `waiting for constant memory, ${independent}`],
    shuffle: ['Shuffle latency', `waiting for shuffles or other exchanges between lanes, ${independent}`],
    memory_queue: ['The load/store unit', 'queueing for it. Fewer, wider accesses would help.'],
    dependency: ['Dependent instructions', `waiting for the result of an earlier instruction, ${independent}`],
    unit_busy: ['Arithmetic', 'waiting for lanes that are taken.'],
    barrier: ['Barriers', 'at barriers, waiting for the slowest warp of their block.'],
    branch: ['Branches', `waiting for branches to resolve, ${held}. Unrolling would help.`],
    fetch: ['Instruction fetch', 'waiting for instructions: the run is too short to warm the instruction cache, or ' +
      'its code too long to stay there.'],
    fence: ['Fences', 'at fences.'],
    mbarrier: ['Waits at mbarriers', 'at mbarriers, waiting for a copy or for other warps. More stages in flight would help.'],
    warpgroup: ['Warpgroup products', 'waiting for wgmma. Keeping a group in flight, or a second warpgroup, would hide the wait.'],
    cluster: ['Other blocks', "at the cluster's barrier, or waiting for the launch before this one."],
    sleep: ['Sleeping', 'asleep.'],
  }[key];
  return {title, worst, text: `No unit is near its peak. Warps spend ${percent(ratio(time, launch.total.time))} of their ` +
    `time ${cause}${load ? loadCost(load) : ''}`};
}

// The resources that every sector of global memory passes through, and the waits that a queue for them lengthens.
const SECTOR_PATH = ['lsu', 'crossbar', 'l2'];
const SECTOR_WAITS = ['global', 'copy', 'memory_queue', 'fence', 'barrier'];

// The waste that lies behind `cause`, the saturated resource or else the longest wait.
function rootOf(launch, limits, waste, cause) {
  const {conflicts, sameWordTurns, sectors, wastedSectors, sameWordSectors} = launch.total;
  const saturated = limits[0].share >= SATURATED;
  const replayShare = ratio((conflicts + sameWordTurns) * GPU.wavefrontCycles, launch.smCycles);
  const replays = sameWordTurns > conflicts ? waste.contention : waste.conflicts;
  if (replays && replayShare >= COSTLY && (!saturated || cause === 'shared')) return replays;

  if (cause === 'hot' || (SECTOR_WAITS.includes(cause) && hotLineShare(launch) >= COSTLY)) return waste.globalContention;
  const [needless, finding] = sameWordSectors > wastedSectors ?
    [sameWordSectors, waste.globalContention] : [wastedSectors, waste.scattered];
  const needlessShare = limits.find(limit => SECTOR_PATH.includes(limit.key)).share * ratio(needless, sectors);
  if ([...SECTOR_PATH, 'memory_queue'].includes(cause) || (SECTOR_WAITS.includes(cause) && needlessShare >= COSTLY)) {
    return finding;
  }
  return ['issue', 'pipe', 'dependency', 'unit_busy', 'branch'].includes(cause) && waste.divergence;
}

// Returns the main limit, and the other findings. A stopped launch gets no headline, so it keeps them all.
function verdictOf(launch) {
  const limits = limitsOf(launch);
  const [limit] = limits;
  const waste = wasteOf(launch, limit);
  const wait = longestWait(launch);
  const saturated = limit.share >= SATURATED;
  const main = rootOf(launch, limits, waste, saturated ? limit.key : wait.key) ||
    (saturated ? saturationVerdict(launch, limit) : waitingVerdict(launch, wait));
  return {main, others: Object.values(waste).filter(finding => finding !== main || !launch.finished)};
}
