/** At most `limit` characters, ending in an ellipsis if any were cut, and never in half of one. */
export function truncate(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** An argument as it must be typed into a POSIX shell. */
export function shellQuote(argument: string): string {
  return /^[\w@%+=:,./-]+$/.test(argument) ? argument : `'${argument.replaceAll("'", "'\\''")}'`;
}

/** For a container's command or variable. The kubelet turns `$$` into `$` and expands `$(NAME)`, which this prevents. */
export function literal(text: string): string {
  return text.replace(/\$(?=[$(])/g, () => "$$");
}

/** Controls other than tab and newline, and the marks that reorder text. */
export const UNSAFE_CHARACTERS = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;
