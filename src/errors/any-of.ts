/** Joins alternatives into one pattern, which is also faster than trying each. They share the flags of the first. */
export function anyOf(...patterns: [RegExp, ...RegExp[]]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), patterns[0].flags);
}
