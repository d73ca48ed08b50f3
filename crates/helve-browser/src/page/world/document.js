// Reading and scrolling a document as a whole.

helve.frames = async () => (await frame(), await frame(), null);

helve.size = () => [innerWidth, innerHeight];

helve.viewport = () => ({ width: innerWidth, height: innerHeight, left: scrollX, top: scrollY, density: devicePixelRatio });

helve.title = () => document.title;

helve.markup = () => document.documentElement?.outerHTML ?? '';

const passwordsIn = (elements) => elements.filter(isPassword).map((field) => field.value);

helve.passwords = () => passwordsIn(matching('input'));

/** Has what `content-visibility` skips drawn, so that it can be read. Counts the elements, and gives the passwords. */
helve.unfold = () => {
  const all = matching('*');
  const skipping = all.filter((element) => getComputedStyle(element).contentVisibility === 'auto');
  // An animation overrides a style without a change to the page's markup.
  for (const element of skipping) element.animate({ contentVisibility: ['visible', 'visible'] }, { fill: 'forwards' });
  return [all.length, passwordsIn(all)];
};

/** As `innerText`, which stops at the elements in `gaps`: shadow hosts, slots and their ancestors. */
const textOf = (node, gaps) => {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeType === Node.TEXT_NODE ? node.data.replace(/\s+/g, ' ') : '';
  if (!isShown(node)) return '';
  const inside = () => node.shadowRoot?.childNodes ?? (node.assignedNodes?.().length ? node.assignedNodes() : node.childNodes);
  const text = gaps.has(node) ? [...inside()].map((child) => textOf(child, gaps)).join('') : (node.innerText ?? node.textContent);
  return /^(inline|contents)/.test(getComputedStyle(node).display) ? text : `\n${text}\n`;
};

helve.text = (node) => {
  const element = elementOf(node === window ? document : node);
  const roots = [...new Set([document, element?.getRootNode() ?? document])].flatMap(rootsIn).filter((root) => root.host);
  const gaps = new Set(roots.flatMap((root) => [root.host, ...root.querySelectorAll('slot')]).flatMap((at) => [...lineage(at)]));
  if (!gaps.has(element)) return element?.innerText ?? element?.textContent ?? '';
  return textOf(element, gaps).replace(/ *\n\s*\n */g, '\n').replace(/(?<=\S) {2,}/g, ' ').trim();
};

/** Whether a frame is shown in a node, or is that node. */
helve.hasFrames = (node) => matching('iframe, frame').some((frame) => isShown(frame) && (node === window || holds(elementOf(node), frame)));

/** Whether anything has the focus, and whether that is a password's field. */
helve.focusIs = () => {
  let element = document.activeElement ?? document.body;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return [document.designMode === 'on' || element !== document.body || Boolean(element?.isContentEditable), Boolean(element) && isPassword(element)];
};

/** The first match that is shown, or else the first. Those in open shadow roots come last. */
helve.query = (_, selector) => {
  const shown = [...document.querySelectorAll(selector)].find(isShown);
  const all = shown ? [shown] : matching(selector);
  return all.find(isShown) ?? all[0] ?? null;
};

/** Whether a match is shown, or null if there is none. */
helve.shows = (_, selector) => {
  const found = helve.query(window, selector);
  return found && isShown(found);
};

/** What scrolls for a node: itself or an ancestor. For a window, its page or else its largest pane. */
const scrollerOf = (node, isVertical) => {
  const page = document.scrollingElement ?? document.documentElement;
  const overflows = (at) => (isVertical ? at.scrollHeight - at.clientHeight : at.scrollWidth - at.clientWidth) > 1;
  const scrolls = (at) => overflows(at) && /auto|scroll/.test(getComputedStyle(at)[isVertical ? 'overflowY' : 'overflowX']);
  if (node !== window) return [...lineage(elementOf(node))].find(scrolls) ?? page;
  const area = (at) => at.clientWidth * at.clientHeight;
  return overflows(page) ? page : ([...document.querySelectorAll('*')].filter(scrolls).sort((a, b) => area(b) - area(a))[0] ?? page);
};

helve.scroll = (node, direction, pixels) => {
  const isVertical = !['left', 'right'].includes(direction);
  const scroller = scrollerOf(node, isVertical);
  const [side, at, view, all] = isVertical ? ['top', 'scrollTop', 'clientHeight', 'scrollHeight'] : ['left', 'scrollLeft', 'clientWidth', 'scrollWidth'];
  const before = scroller[at];
  const distance = ['top', 'bottom'].includes(direction) ? scroller[all] : (pixels ?? scroller[view] * 0.8);
  scroller.scrollBy({ [side]: ['up', 'left', 'top'].includes(direction) ? -distance : distance, behavior: 'instant' });
  return { moved: Math.round(scroller[at] - before), position: Math.round(scroller[at]), end: scroller[all] - scroller[view] };
};
