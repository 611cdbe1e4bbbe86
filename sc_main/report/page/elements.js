// The parts of a page. Text only ever enters as text nodes, so nothing in a name or an argument becomes markup.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child !== undefined && child !== false) made.append(child);
  return made;
}

const note = (text) => element('p', {className: 'note'}, text);
const warning = (text) => element('p', {className: 'warning'}, text);

function addHeader(main, title, ...lines) {
  document.title = `${title} · gpuvp`;
  const paragraphs = lines.filter(Boolean).map((line) => element('p', {}, line));
  main.append(element('header', {}, element('h1', {}, title), paragraphs));
}

// Returns the card's `bar`, for controls, and its `body`.
function addCard(main, id, title, className = '') {
  const bar = element('div', {className: 'bar'}, element('h2', {}, title));
  const body = element('div', {});
  main.append(element('section', {id, className}, bar, body));
  return {bar, body};
}

// `choose` is given the index of each later choice.
function chooser(label, names, chosen, choose) {
  const options = names.map((name, index) => element('option', {selected: index === chosen}, shorten(name, 60)));
  const select = element('select', {onchange: () => choose(select.selectedIndex)}, options);
  return element('label', {}, `${label} `, select);
}

// A cell is text, or {text, title, className}. `isText` tells the columns of words from those of figures.
function table(headings, rows, isText = (column) => column === 0) {
  const line = (tag, cells) => element('tr', {}, cells.map((cell, column) => {
    const {text, ...properties} = typeof cell === 'object' ? cell : {text: cell};
    const made = element(tag, properties, text);
    if (isText(column)) made.classList.add('text');
    return made;
  }));
  const body = element('tbody', {}, rows.map((cells) => line('td', cells)));
  return element('div', {className: 'table'}, element('table', {}, element('thead', {}, line('th', headings)), body));
}

const folded = (summary, content) => element('details', {}, element('summary', {}, summary), content);

function downloadLink(label, fileName, address) {
  return element('a', {download: fileName, href: address}, label);
}

function markdownAddress(headings, rows, isText) {
  const escape = (cell) => (cell.text ?? cell).replace(/[\\`*_[\]<>|&~$]/g, '\\$&').replace(/\s/g, ' ');
  const line = (cells) => `| ${cells.map(escape).join(' | ')} |\n`;
  const rule = `|${headings.map((heading, column) => (isText(column) ? '---|' : '--:|')).join('')}\n`;
  const bytes = new TextEncoder().encode(line(headings) + rule + rows.map(line).join(''));
  return `data:text/markdown;base64,${btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''))}`;
}
