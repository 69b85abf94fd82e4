/** Gives each name back as it is the first time, and then with `#2`, `#3` and so on. */
export function uniqueNamer(): (name: string) => string {
  const taken = new Set<string>();
  return (name) => {
    let unique = name;
    for (let repeat = 2; taken.has(unique); repeat++) unique = `${name}#${repeat}`;
    taken.add(unique);
    return unique;
  };
}
