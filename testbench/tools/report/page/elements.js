'use strict';
// Builds elements and formats numbers. Text only ever enters the page as text nodes, never as markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) element.append(child);
  }
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
const byId = id => document.getElementById(id);

function show(id, ...children) {
  byId(id).replaceChildren();
  return fill(byId(id), {}, children);
}

const picture = (width, height, label, ...children) =>
  svg('svg', {width, height, viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': label}, children);
const label = (x, y, text, attributes = {}) => svg('text', {x, y, ...attributes}, String(text));
const box = (x, y, width, height, colour, title) =>
  svg('rect', {x, y, width, height, fill: colour}, title && svg('title', {}, title));
const rule = (x1, y1, x2, y2, stroke, width = 1) => svg('line', {x1, y1, x2, y2, stroke, 'stroke-width': width});

// `parts` are {share, colour, title}, with shares of the bar's whole width.
const bar = parts => html('div', {class: 'bar'}, parts.filter(part => part.share > 0).map(part =>
  html('i', {style: `width:${100 * Math.min(1, part.share)}%;background:${part.colour}`, title: part.title})));
const legend = items => html('div', {class: 'legend'}, items.map(item =>
  html('span', {title: item.title}, html('i', {style: `background:${item.colour}`}), item.text)));
const meters = rows => html('div', {class: 'meters'}, rows.map(row =>
  [html('span', {title: row.title}, row.name), bar([row]), html('span', {}, row.text)]));
const choice = (text, pressed, onclick) => html('button', {'aria-pressed': pressed, onclick}, text);

const COLOURS = {accent: '#2458b3', soft: '#9db8e3', good: '#1b8a5a', warn: '#e9a23b', bad: '#cf4229', rule: '#dfe3e9'};

const sum = (items, value = item => item) => items.reduce((total, item) => total + value(item), 0);
const ratio = (part, whole) => whole ? part / whole : 0;
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const upTo = count => Array.from({length: count}, (_, index) => index);
const largest = (items, value) =>
  items.reduce((best, item) => best === undefined || value(item) > value(best) ? item : best, undefined);

const whole = number => Math.round(number).toLocaleString('en-US');
const brief = number => Number(number.toPrecision(3)).toLocaleString('en-US', {maximumFractionDigits: 4});
const percent = share => share > 0 && share < 0.005 ? '<1%' : `${Math.round(100 * share)}%`;
const counted = (number, noun) => `${whole(number)} ${noun}${Math.round(number) === 1 ? '' : 's'}`;
const shape = extent => extent.slice(0, extent[2] > 1 ? 3 : extent[1] > 1 ? 2 : 1).join('×');

function scaled(number, unit) {
  const power = clamp(Math.floor(Math.log10(number || 1) / 3), -3, 5);
  return `${brief(number / 1000 ** power)} ${['n', 'µ', 'm', '', 'k', 'M', 'G', 'T', 'P'][power + 3]}${unit}`;
}

// Round numbers from `first` to `end`, at most `count` of them.
function ticks(first, end, count) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, (end - first) / count)));
  const step = [1, 2, 5, 10].map(factor => factor * power).find(size => (end - first) / size <= count);
  return upTo(count + 1).map(index => (Math.ceil(first / step) + index) * step).filter(tick => tick <= end);
}

function tooltip(event, ...lines) {
  const tip = show('tooltip', lines.filter(Boolean).map(line => html('div', {}, line)));
  tip.hidden = lines.length === 0;
  if (tip.hidden) return;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
}
