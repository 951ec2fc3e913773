// The figures of whatever the reader points at, or has reached with the keyboard.

const tooltip = document.getElementById("tooltip");
const MOVES = {
  ArrowLeft: [-1, 0, 0],
  ArrowRight: [1, 0, 0],
  ArrowUp: [0, -1, 0],
  ArrowDown: [0, 1, 0],
  PageUp: [0, 0, -1],
  PageDown: [0, 0, 1],
};

/** What to do when the page scrolls. */
let followScrolling = () => {};
addEventListener("scroll", () => followScrolling(), { capture: true, passive: true });

function showTooltip({ title, facts }, x, y) {
  tooltip.replaceChildren(html("b", {}, title), factList(facts));
  tooltip.hidden = false;
  tooltip.style.left = "0";
  const beside = (at, size, room) =>
    clamp(at + 16 + size > room ? at - 16 - size : at + 16, 0, Math.max(room - size, 0));
  const room = document.documentElement.clientWidth;
  tooltip.style.left = `${beside(x, tooltip.offsetWidth, room)}px`;
  tooltip.style.top = `${beside(y, tooltip.offsetHeight, innerHeight)}px`;
}

/** Lets the pointer and the keyboard go from item to item of a picture.
 *
 *     at(x, y)           the item at a point of the element, or null
 *     current()          the keyboard's item
 *     move(dx, dy, dz)   moves the keyboard's item, by one of the MOVES; optional
 *     describe(item)     {title, facts, point}
 *     mark(item)         draws the item, or with null none; optional
 *     choose(item)       on a click or Enter; optional
 */
function explorable(element, label, { at, current, move, describe, mark, choose }) {
  const hide = () => {
    tooltip.hidden = true;
    followScrolling = () => {};
    mark?.(null);
  };
  const itemAt = ({ clientX, clientY }) => {
    const box = element.getBoundingClientRect();
    return at(clientX - box.left, clientY - box.top);
  };
  const onmousemove = (event) => {
    const item = itemAt(event);
    if (item === null) return hide();
    mark?.(item);
    showTooltip(describe(item), event.clientX, event.clientY);
    followScrolling = hide;
  };
  const showCurrent = () => {
    if (!element.isConnected) return; // It has been drawn anew, and its successor has the focus.
    const box = element.getBoundingClientRect();
    const found = describe(current());
    const [x, y] = found.point ?? [box.width / 2, box.height / 2];
    mark?.(current());
    showTooltip(found, box.left + x, box.top + y);
    tooltip.hidden = box.bottom < 0 || box.top > innerHeight;
    followScrolling = showCurrent;
  };
  const onkeydown = (event) => {
    const { key } = event;
    if (key === "Escape") return hide();
    if (key === "Enter") choose?.(current());
    else if (move && key in MOVES) move(...MOVES[key]);
    else return;
    event.preventDefault();
    showCurrent();
  };
  const onclick = (event) => itemAt(event) !== null && choose?.(itemAt(event));
  const onfocus = () => element.matches(":focus-visible") && showCurrent();
  const handlers = { onmousemove, onmouseleave: hide, onblur: hide, onfocus, onkeydown, onclick };
  return fill(element, { tabindex: 0, role: "application", "aria-label": label, ...handlers }, []);
}

/** An element that is a single item. */
const explained = (element, found) =>
  explorable(element, found.title, { at: () => 0, current: () => 0, describe: () => found });
