// Building elements. A string always becomes text, and never markup.

/** Takes "tag.class.class", then any properties, then children. */
export function el(spec, ...rest) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") Object.assign(element.style, value);
    else if (!name.includes("-") && name !== "list") element[name] = value;
    else if (value != null) element.setAttribute(name, value);
  }
  return fill(element, rest);
}

/** Replaces an element's children. A control with the same `data-key` keeps the focus. */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  if (key) element.querySelector(`[data-key="${key}"]`)?.focus({ preventScroll: true });
  return element;
}

/** Returns a function that draws an element again only when its data have changed. */
export function drawing(element, draw) {
  let drawn;
  return (data) => {
    if (drawn !== (drawn = JSON.stringify(data))) fill(element, draw(data));
  };
}

export const number = (value) => Math.round(value).toLocaleString("en");
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
/** No model is ever certain, whatever rounding says. */
export const chance = (share) => percent(Math.min(share, 0.99));
export const plural = (count, word) => `${number(count)} ${word}${count === 1 ? "" : "s"}`;
