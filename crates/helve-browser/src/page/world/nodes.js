// What a node is, and whether it can take input at all.

const CONTROL =
  'a[href], button, input, select, textarea, summary, iframe, [role=button], [role=link], ' +
  '[role=checkbox], [role=switch], [role=menuitem]';

/** The parent in the tree as it is drawn: through slots, and out of shadow roots. */
const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host ?? null;

const lineage = function* (node) {
  for (let at = node; at; at = parentOf(at)) yield at;
};

const closest = (node, selector) => [...lineage(node)].find((at) => at.matches?.(selector));

/** A root, and the open shadow roots at any depth in it. */
const rootsIn = (root) => {
  const hosts = [...root.querySelectorAll('*')].filter((element) => element.shadowRoot);
  return [root, ...hosts.flatMap((host) => rootsIn(host.shadowRoot))];
};

const matching = (selector) => rootsIn(document).flatMap((root) => [...root.querySelectorAll(selector)]);

/** The image that an area of a map is drawn on. */
const imageOf = (element) => {
  const map = element.localName === 'area' ? element.closest('map') : null;
  return map && [...map.getRootNode().querySelectorAll('img')].find((image) => image.useMap === `#${map.name || map.id}`);
};

/** The element that gets the events of a node, which may be text or generated content. */
const elementOf = (node) => {
  if (node.nodeType === Node.DOCUMENT_NODE) return node.body ?? node.documentElement;
  if (node.nodeType === Node.ELEMENT_NODE) return node;
  const takesEvents = (at) => {
    const style = at === node ? null : getComputedStyle(at);
    return style && style.pointerEvents !== 'none' && style.display !== 'contents';
  };
  return [...lineage(node)].find(takesEvents) ?? parentOf(node);
};

/** Whether `inner` is drawn inside `outer`. A closed root hides its slots from below. */
const holds = (outer, inner) => {
  const above = [...lineage(inner)];
  const slotted = [...outer.querySelectorAll('slot')].flatMap((slot) => slot.assignedElements({ flatten: true }));
  return above.includes(outer) || slotted.some((element) => above.includes(element));
};

const describe = (element) => {
  const words = (element.getAttribute('aria-label') ?? element.innerText ?? '').replace(/\s+/g, ' ').trim();
  const text = words.length > 60 ? `${words.slice(0, 60)}...` : words;
  return `<${element.localName}${element.id ? `#${element.id}` : ''}>${text ? ` ${JSON.stringify(text)}` : ''}`;
};

const isShown = (element) => {
  const box = [...lineage(element)].find((at) => getComputedStyle(at).display !== 'contents');
  return getComputedStyle(element).visibility === 'visible' && Boolean(box?.checkVisibility());
};

const isDisabled = (element) => {
  const control = closest(element, 'button, input, select, textarea, option, label');
  const real = control?.localName === 'label' && !closest(element, 'a[href]') ? control.control : control;
  return Boolean(real?.matches(':disabled') || element.matches(':disabled') || closest(element, '[aria-disabled=true]'));
};

/** Why an element takes no input, if it takes none. */
const obstacle = (element, needsEnabled) => {
  if (![imageOf(element) ?? element, ...(element.labels ?? [])].some(isShown)) return 'is hidden';
  if (closest(element, '[inert]')) return 'is inert';
  return needsEnabled && isDisabled(element) ? 'is disabled' : null;
};

/** A sandboxed frame may run no listeners or timers, not even helve's. */
const runsCallbacks = () => {
  const [target, event] = [new EventTarget(), new Event('probe', { cancelable: true })];
  target.addEventListener('probe', () => event.preventDefault());
  return !target.dispatchEvent(event);
};

/** Lets the tasks that are already due run. */
const tick = () => runsCallbacks() && new Promise((resolve) => setTimeout(resolve));

const frame = () => runsCallbacks() && new Promise((resolve) => (requestAnimationFrame(resolve), setTimeout(resolve, 100)));

helve.isConnected = (node) => node.isConnected;

/** What gets a click on a node after the node itself has had it. */
helve.above = (node) => node.control ?? parentOf(node);

/** Null if an element shows text or a picture at a point, over no control. Or else what it is, such as a backdrop. */
helve.asBlank = (element, [x, y]) => {
  const isThere = (text) => {
    const range = new Range();
    range.selectNodeContents(text);
    return [...range.getClientRects()].some((box) => x >= box.left - 8 && x <= box.right + 8 && y >= box.top - 8 && y <= box.bottom + 8);
  };
  const hasText = [...element.childNodes].some((child) => child.nodeType === Node.TEXT_NODE && child.data.trim() && isThere(child));
  const covers = document.elementsFromPoint(x, y).some((under) => under.matches(CONTROL) && !holds(under, element));
  return (hasText || closest(element, 'canvas, img, svg, video')) && !covers ? null : describe(element);
};

let places = new WeakMap();

helve.markPlaces = () => {
  places = new WeakMap(matching('*').map((element) => [element, element.getBoundingClientRect()]));
  return null;
};

/** Whether an element is new or elsewhere since the places were marked. One in a closed root goes by its host. */
helve.hasMoved = (element) => {
  const open = [...lineage(element)].findLast((at) => at.getRootNode().mode === 'closed')?.getRootNode().host ?? element;
  const [was, now] = [places.get(open), open.getBoundingClientRect()];
  return !was || ['left', 'top'].some((side) => Math.abs(was[side] - now[side]) > 4);
};
