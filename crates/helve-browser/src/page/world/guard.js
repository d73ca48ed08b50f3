// The last check, made as input arrives: what is about to land on anything but its target
// is stopped before the page hears of it. These listeners are added before any of the page's.

/** How long a watch lasts if helve never comes back to end it. */
const WATCH_MS = 30000;

let watch = null;

const focused = (element) => element.getRootNode().activeElement;

/** Whether what is at a point looks as the watched element did when it was pressed. */
const isLookalikeAt = (x, y) => [...lineage(document.elementFromPoint(x, y))].some((at) => describe(at) === watch.looks);

const guard = (event) => {
  if (!event.isTrusted || !watch || performance.now() > watch.until) return;
  const { element } = watch;
  const isOnTarget = () => Boolean(element?.isConnected) && !obstacle(element, false) && reach(element, event.clientX, event.clientY) > 0;
  if (event.type === 'pointermove') {
    watch.hovered = isOnTarget();
    return;
  }
  if (event.type === 'beforeinput' && watch.typing) watch.missed ||= !element || !holds(element, focused(element) ?? document.body);
  const isPress = event.type === 'pointerdown' && !watch.typing && !watch.missed;
  if (isPress && watch.pressed) {
    watch.missed = !(element.isConnected ? isOnTarget() : isLookalikeAt(event.clientX, event.clientY));
  } else if (isPress) {
    watch[isOnTarget() && !isDisabled(element) ? 'pressed' : 'missed'] = true;
    watch.box = JSON.stringify(element?.getBoundingClientRect());
    watch.looks = element && describe(element);
  }
  if (watch.missed) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
};

const listen = () => {
  const types = 'pointermove pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu beforeinput';
  for (const type of types.split(' ')) addEventListener(type, guard, true);
};
listen();

/** Lets input through to `node` alone. On a window, which holds the target's frame, to nothing. */
helve.arm = (node, typing) => {
  // `document.open` removes every listener.
  listen();
  const isDeaf = !runsCallbacks();
  watch = { element: node === window ? null : elementOf(node), typing, until: performance.now() + WATCH_MS, hovered: isDeaf, pressed: isDeaf };
};

/** What the pointer has done so far, and where the target is if it has gone from under it. */
helve.follow = (node, point) => {
  const { element, hovered, pressed, box } = watch;
  const seen = { hovered, pressed };
  if (!element.isConnected) return { ...seen, is_replaced: isLookalikeAt(...point) };
  if (reach(element, ...point)) return { ...seen, is_under: !(pressed && isDisabled(element)) };
  return box === JSON.stringify(element.getBoundingClientRect()) ? seen : { ...seen, points: targetsOf(node).points };
};

/** Ends the watch, lets the page react, and says whether input was stopped. */
helve.disarm = async () => {
  const missed = Boolean(watch?.missed);
  watch = null;
  await tick();
  return missed;
};
