/** `changes(target)` gives the members that replace the target's own. */
export function altered(target, changes) {
  const own = changes(target);
  return new Proxy(target, {
    get(_, name) {
      if (name in own) return own[name];
      return typeof target[name] === "function" ? target[name].bind(target) : target[name];
    },
  });
}
