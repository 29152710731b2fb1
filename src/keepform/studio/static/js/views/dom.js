// Views describe the page, and `patch` changes only what differs, so focus and half-typed text survive a redraw.
// Strings only ever become text nodes: no file name or prompt is parsed as HTML.

const SVG = "http://www.w3.org/2000/svg";
const PROPERTIES = new Set(["value", "checked", "disabled"]);
const described = new WeakMap();

export const h = (tag, props, ...children) => ({ tag, props: props ?? {}, children });

export function patch(parent, children) {
  const wanted = children.flat(Infinity);
  wanted.forEach((child, index) => {
    let node = parent.childNodes[index];
    const old = node && described.get(node);
    const place = (fresh) => (node ? node.replaceWith(fresh) : parent.append(fresh));
    if (!child?.tag) {
      // An absent child leaves empty text, so that those after it keep their nodes.
      const text = child === 0 ? "0" : String(child || "");
      if (!node || old) place(new Text(text));
      else if (node.data !== text) node.data = text;
      return;
    }
    const same = old?.tag === child.tag && old.props.key === child.props.key;
    if (!same) {
      const fresh = ["svg", "path"].includes(child.tag)
        ? document.createElementNS(SVG, child.tag)
        : document.createElement(child.tag);
      place(fresh);
      node = fresh;
    }
    update(node, same ? old.props : {}, child.props);
    described.set(node, child);
    patch(node, child.children);
    if (!same && node.autofocus) node.focus();
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function update(node, before, after) {
  for (const name of new Set([...Object.keys(before), ...Object.keys(after)])) {
    const value = after[name];
    if (name === "key" || value === before[name]) continue;
    if (name === "style") node.style.cssText = value ?? "";
    else if (name.startsWith("on") || PROPERTIES.has(name)) node[name] = value ?? null;
    else if (value === undefined || value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
}
