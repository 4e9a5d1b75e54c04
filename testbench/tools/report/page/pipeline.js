'use strict';
// A few of one warp's instructions, each from its wait to its write-back.

const STAGES = {
  read: {text: 'reads its operands', colour: '#7cc49c'},
  queue: {text: 'goes to the load/store unit', colour: '#f0a9b9'},
  execute: {text: 'executes, or is in memory', colour: '#44546a'},
  write: {text: 'writes back', colour: '#11181f'},
};

// `mask` as 32 cells, lane 0 first. Lanes that are only in `pale` are drawn so.
function laneCells(x, y, size, mask, colour, pale = 0) {
  return upTo(WARP_SIZE).map(lane => box(x + lane * size, y, size - 1, Math.max(size - 1, 9),
    mask >>> lane & 1 ? colour : pale >>> lane & 1 ? '#f2c94c' : '#e6e9ee', `lane ${lane}`));
}

// What an instruction does after it issues, as [stage, first cycle, end].
function stagesOf({start, read, accessed, written}) {
  const executing = Math.max(read + 1, accessed);
  return [
    [STAGES.read, 1, read + 1],
    [STAGES.queue, read + 1, accessed],
    [STAGES.execute, executing, written || (accessed && accessed + 1)],
    [STAGES.write, written, written && written + 1],
  ].filter(([, from, to]) => to > from).map(([stage, from, to]) => [stage, start + from, start + to]);
}

// An axis of cycles on which each long stretch between two of `moments` is folded to a fixed width.
function foldedAxis(moments, left, right) {
  const LONG = 24, FOLD = 64, LABEL = 56;
  const sorted = [...new Set(moments)].sort((a, b) => a - b);
  const first = sorted[0], end = sorted.at(-1);
  const folds = sorted.slice(1).map((to, index) => [sorted[index], to]).filter(([from, to]) => to - from > LONG);
  const fold = Math.min(FOLD, (right - left) / 2 / Math.max(1, folds.length));
  const scale = (right - left - fold * folds.length) / (end - first - sum(folds, ([from, to]) => to - from));
  const xOf = cycle => left + scale * Math.max(0, cycle - first) +
    sum(folds, ([from, to]) => clamp(cycle - from, 0, to - from) * (fold / (to - from) - scale));
  const marks = [];
  for (const cycle of sorted) {
    const next = folds.find(([from]) => from >= cycle)?.[0] ?? end;
    if (xOf(next) - xOf(cycle) > LABEL && !(xOf(cycle) - xOf(marks.at(-1)) < 1.5 * LABEL)) marks.push(cycle);
  }
  return {xOf, marks, folds};
}

function showPipeline(launch, picked, onPick) {
  const ROW = 17, TOP = 22, LANES = 340, PLOT = 490, BEFORE = 4, SHOWN = 12;
  if (!picked) {
    show('pipeline-caption', 'Click a warp above.');
    show('pipeline');
    return;
  }
  const row = launch.timeline.rows.find(each => each.slot === picked.slot);
  const stay = spanAt(row.stays, picked.start) ?? {start: 0, end: Infinity};
  const own = row.issues.slice(firstEndingAfter(row.issues, stay.start), firstEndingAfter(row.issues, stay.end));
  const offset = clamp(own.indexOf(picked) - BEFORE, 0, Math.max(0, own.length - SHOWN));
  const issues = own.slice(offset, offset + SHOWN);
  const first = Math.max(stay.start, issues[0].start - 4);
  const waitsOf = (issue, index) => row.waits.slice(firstEndingAfter(row.waits, index ? issues[index - 1].end : first),
    firstEndingAfter(row.waits, issue.start));
  const moments = issues.flatMap(issue => [issue.start, issue.end, ...stagesOf(issue).map(([, , to]) => to)]);
  const width = Math.max(900, byId('pipeline').clientWidth);
  const height = TOP + issues.length * ROW;
  const {xOf, marks, folds} = foldedAxis([first, ...moments], PLOT, width - 2);
  const span = (from, to, y, thickness, colour, text) => box(xOf(from), y + (ROW - thickness) / 2,
    Math.max(2, xOf(to) - xOf(from)), thickness, colour, `${text}: ${counted(to - from, 'cycle')} from ${whole(from)}`);

  const rows = issues.map((issue, index) => {
    const y = TOP + index * ROW;
    const {text} = launch.instructions[issue.pc];
    const cost = [issue.sectors && counted(issue.sectors, 'sector'), issue.wavefronts && counted(issue.wavefronts, 'wavefront')];
    return svg('g', {class: 'row', onclick: () => onPick(issue)},
      box(0, y, width, ROW, issue === picked ? '#e3edfd' : 'transparent', [text, ...cost].filter(Boolean).join('; ')),
      label(4, y + 12.5, `${String(issue.pc).padStart(4)}  ${text.length > 43 ? `${text.slice(0, 42)}…` : text}`, {class: 'mono'}),
      laneCells(LANES, y + 4, 4, issue.working, COLOURS.good, issue.active),
      waitsOf(issue, index).map(wait => span(wait.start, wait.end, y, 4, STATES[wait.state].colour, `waits (${STATES[wait.state].name})`)),
      stagesOf(issue).map(([stage, from, to]) => span(from, to, y, 11, stage.colour, stage.text)),
      span(issue.start, issue.end, y, 15, STATES[ISSUING].colour, 'issues'));
  });
  const axis = [
    folds.map(([from, to]) => [box(xOf(from), TOP - 4, xOf(to) - xOf(from), height, '#f3f5f8', counted(to - from, 'cycle')),
      xOf(to) - xOf(from) >= 48 && label((xOf(from) + xOf(to)) / 2, 13, `… ${whole(to - from)} …`, {'text-anchor': 'middle'})]),
    marks.map(mark => [rule(xOf(mark), 4, xOf(mark), height, COLOURS.rule),
      label(xOf(mark) + 3, 13, whole(mark), {class: 'faint'})])];
  show('pipeline-caption', `${stay.block ? warpName(stay) : 'A warp'}, in slot ${picked.slot}. Thin lines are its ` +
    'waits, coloured as above. Grey bands shorten long stretches.');
  show('pipeline',
    picture(width, height, 'Instructions in the pipeline', axis, rows,
      label(4, 13, '  pc  instruction', {class: 'mono faint'}), label(LANES, 13, 'lanes 0 to 31', {class: 'faint'})),
    legend([{text: 'issues', colour: STATES[ISSUING].colour}, ...Object.values(STAGES),
      {text: 'lane switched off by its guard', colour: '#f2c94c'}]));
}
