// Reading and scrolling a document as a whole.

helve.frames = async () => (await frame(), await frame(), null);

helve.size = () => [innerWidth, innerHeight];

helve.title = () => document.title;

helve.markup = () => document.documentElement?.outerHTML ?? '';

helve.text = (node) => {
  const element = elementOf(node === window ? document : node);
  return element?.innerText ?? element?.textContent ?? '';
};

helve.passwords = () => [...document.querySelectorAll('input[type=password]')].map((field) => field.value);

helve.hasFocus = () => document.designMode === 'on' || (document.activeElement ?? document.body) !== document.body || Boolean(document.body?.isContentEditable);

/** The first match that is shown, or else the first. */
helve.query = (_, selector) => {
  const all = [...document.querySelectorAll(selector)];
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
