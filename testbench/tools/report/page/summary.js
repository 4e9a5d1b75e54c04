'use strict';
// The verdict, the limits and the headline figures.

function showSummary(launch, pick) {
  const {main, others} = verdictOf(launch);
  const link = ({worst}) => worst && [' See ', html('button', {class: 'link', onclick: () => {
    pick(worst);
    byId('code').scrollIntoView();
  }}, placeOf(launch, worst)), '.'];
  const lowered = title => /^[A-Z][a-z]/.test(title) ? title[0].toLowerCase() + title.slice(1) : title;
  show('verdict',
    html('h2', {}, launch.finished ? `Limited by ${lowered(main.title)}` : 'This launch did not finish'),
    launch.finished ? html('p', {}, main.text, link(main)) :
      html('p', {}, 'This page shows it up to the stop.'),
    html('ul', {}, others.map(finding => html('li', {}, html('b', {}, `${finding.title}. `), finding.text, link(finding)))));

  byId('limits').parentElement.hidden = !launch.smCycles;
  show('limits', meters(limitsOf(launch).map(limit => ({...limit, text: percent(Math.min(1, limit.share)),
    colour: limit.share >= SATURATED ? COLOURS.bad : COLOURS.accent}))));

  const {total, occupancy, count} = launch;
  const figures = [
    ['cycles', whole(launch.cycles), `cycles, ${scaled(launch.seconds, 's')}`],
    ['instructions', whole(total.executions), 'warp instructions'],
    launch.smCycles && ['ipc', brief(ratio(total.executions, launch.smCycles)), 'instructions a cycle on a busy SM'],
    ['occupancy', percent(occupancy.warps / occupancy.maxWarps), 'occupancy allowed'],
    total.executions && ['lanes', percent(launch.laneUse), 'of lanes do work'],
    total.sectors && ['sectors', brief(total.sectors / total.lineRequests), 'sectors a request'],
    total.wavefronts && ['wavefronts', brief(total.wavefronts / total.bankRequests), 'wavefronts a shared request'],
    launch.rowAccesses && ['dram', scaled(launch.dramBytes / launch.seconds, 'B/s'), 'through DRAM'],
    launch.rowAccesses && ['row-hits', percent(count('dram_row_hits') / launch.rowAccesses), 'DRAM row hits'],
  ];
  show('figures', figures.filter(Boolean).map(([key, value, meaning]) =>
    html('div', {class: 'figure'}, html('b', {id: `figure-${key}`}, value), html('span', {}, meaning))));
}

function showCounters(launch) {
  show('counters', Object.entries(launch.counters).map(([name, value]) =>
    html('div', {}, html('code', {}, name), html('span', {}, whole(value)))));
}
