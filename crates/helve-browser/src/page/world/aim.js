// Finding a point at which a click reaches a node, and nothing else.

/** Where to look in a box, as fractions of it: the middle first. */
const SPOTS = [0.5, 0.25, 0.75, 0.06, 0.94];

const boxesOf = (node) => {
  const range = document.createRange();
  range.selectNodeContents(node);
  const sized = (boxes) => [...boxes].filter((box) => box.width >= 1 && box.height >= 1);
  const own = sized(node.getClientRects?.() ?? []);
  // Floated or positioned children can lie outside of a parent's own box.
  return own.length ? own : sized(range.getClientRects());
};

/** Boxes that may hold a part of an element that its own miss: an area, a stroke, or generated content. */
const outlyingBoxes = (element) => {
  const around = ({ x, y }) => new DOMRect(x - 1, y - 1, 2, 2);
  if (element instanceof SVGGeometryElement) {
    const at = (spot) => element.getPointAtLength(spot * element.getTotalLength());
    return SPOTS.map((spot) => around(at(spot).matrixTransform(element.getScreenCTM())));
  }
  const image = imageOf(element)?.getBoundingClientRect();
  if (image) {
    const numbers = (element.coords.match(/[\d.]+/g) ?? []).map(Number);
    if (/^circ/i.test(element.shape)) return [around({ x: image.x + numbers[0], y: image.y + numbers[1] })];
    const [xs, ys] = [0, 1].map((axis) => numbers.filter((_, at) => at % 2 === axis));
    const [x, y] = [Math.min(...xs), Math.min(...ys)];
    return [ys.length ? new DOMRect(image.x + x, image.y + y, Math.max(...xs) - x, Math.max(...ys) - y) : image];
  }
  const isStretched = ['::before', '::after'].some((part) => getComputedStyle(element, part).position === 'absolute');
  return isStretched && element.offsetParent ? [element.offsetParent.getBoundingClientRect()] : [];
};

/** The topmost element at a point, as seen from the root that `element` is in. */
const topmost = (element, x, y) => {
  const root = element.getRootNode();
  const top = root.elementFromPoint(x, y);
  // Text in a slot counts as its host's, though the box around it is the slot's parent's.
  const isSlottedText = top?.shadowRoot === root || top === root.host;
  const inner = top && isSlottedText && root.elementsFromPoint(x, y).find((at) => at.getRootNode() === root);
  return inner || top;
};

/** 2 if a click at a point is the element's alone, 1 if it is a control's inside it too, else 0. */
const reach = (element, x, y) => {
  const top = topmost(element, x, y);
  if (!top) return 0;
  const isOwn = (outer) => {
    const control = closest(top, CONTROL);
    return !control || control === outer || control === element || !holds(outer, control);
  };
  if (holds(element, top)) return isOwn(element) ? 2 : Number(top.localName !== 'iframe');
  return [...(element.labels ?? [])].some((label) => holds(label, top) && isOwn(label)) ? 2 : 0;
};

const pointsIn = function* (boxes) {
  for (const down of SPOTS) {
    for (const across of SPOTS) {
      for (const box of boxes) {
        const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
        const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
        if (width >= 1 && height >= 1) yield [left + width * across, top + height * down];
      }
    }
  }
};

const cover = (element, x, y) => {
  const top = topmost(element, x, y);
  if (!top) return 'is outside the window';
  if (!holds(top, element)) return `is covered by ${describe(top)}`;
  return getComputedStyle(element).pointerEvents === 'none' ? 'takes no pointer events' : `is cut off or covered by ${describe(top)}`;
};

/** Points that reach a node, or why there are none. A frame's ancestors may rule some out. */
const targetsOf = (node) => {
  const element = elementOf(node);
  const boxes = [...[node, ...(element.labels ?? [])].flatMap(boxesOf).slice(0, 40), ...outlyingBoxes(element)];
  if (!boxes.length) return { why: 'has no size' };
  const [best, others, wanted] = [[], [], window === top ? 1 : 25];
  let why;
  for (const point of pointsIn(boxes)) {
    const quality = reach(element, ...point);
    if (quality) (quality === 2 ? best : others).push(point);
    else why ??= cover(element, ...point);
    if (best.length === wanted) break;
  }
  const points = best.length ? best : others;
  return points.length ? { points } : { why: why ?? 'is outside the window' };
};

/** Finds points that reach a node, and lets the pointer through to it alone. */
helve.aim = (node, needsEnabled) => {
  if (!node.isConnected) return { is_gone: true };
  const list = listOf(node);
  const element = list ?? elementOf(node);
  const why = element.matches('iframe, frame') ? 'is a frame; use an element inside it' : obstacle(element, needsEnabled);
  if (why) return { why, is_fixed: true };
  if (list) {
    const { why } = targetsOf(list);
    return { why, is_listed: !why };
  }
  helve.arm(node, false);
  return { ...targetsOf(node), has_frames: window !== top || window.length > 0 };
};

/** For each point, what keeps it from reaching the frame that this element holds. */
helve.covers = (owner, points) => points.map((point) => (topmost(owner, ...point) === owner ? null : cover(owner, ...point)));

helve.bounds = (node) => {
  const boxes = boxesOf(node);
  const [low, high] = [Math.min, Math.max].map((pick) => (side) => pick(...boxes.map((box) => box[side])));
  return boxes.length ? [[low('left'), low('top')], [high('right'), high('bottom')]] : null;
};

/** How far past the middle of the window these alignments scroll, as a part of its height. */
const SHIFTS = { upper: 0.3, lower: -0.3 };

helve.reveal = (node, alignment) => {
  if (!node.isConnected) return;
  const element = elementOf(node);
  const isDrawn = (at) => at && [...at.getClientRects()].some((box) => box.width > 1 && box.right + scrollX > 0);
  const drawn = [element, listOf(element), imageOf(element), ...(element.labels ?? []), ...element.children].find(isDrawn) ?? element;
  const block = alignment in SHIFTS ? 'center' : alignment;
  drawn.scrollIntoView({ block, inline: block, behavior: 'instant' });
  const scroller = alignment in SHIFTS && scrollerOf(parentOf(drawn) ?? drawn, true);
  if (scroller) scroller.scrollBy({ top: scroller.clientHeight * SHIFTS[alignment], behavior: 'instant' });
  // Text can be far from the middle of the element that holds it.
  const [box] = node === element ? [] : boxesOf(node);
  if (box && (box.bottom < 0 || box.top > innerHeight)) scrollBy({ top: box.top - innerHeight / 2, behavior: 'instant' });
};
