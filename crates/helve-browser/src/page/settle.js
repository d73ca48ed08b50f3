async function () {
  const value = await (typeof this === 'function' ? this() : this);
  return JSON.stringify(value, (_, part) => {
    if (typeof part === 'string') return part.toWellFormed();
    if (typeof part === 'bigint' || part instanceof Error || part instanceof RegExp) return String(part);
    if (part instanceof Map) return Object.fromEntries(part);
    if (part instanceof Set || part instanceof NodeList || part instanceof HTMLCollection) return [...part];
    return part instanceof Node ? (part.outerHTML ?? part.textContent) : part;
  });
}
