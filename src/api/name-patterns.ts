/** What Kubernetes accepts as a name or a label. Each is valid in both JavaScript and the API server's RE2. */

const DNS_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const DNS_NAME = `${DNS_LABEL}(\\.${DNS_LABEL})*`;
const WORD = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";
const LONGEST_NAME = 253;
const OBJECT_NAME = new RegExp(`^${DNS_NAME}$`);

export const NAMESPACE_NAME = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
export const LABEL_KEY = new RegExp(`^(${DNS_NAME}/)?${WORD}$`);
export const LABEL_VALUE = new RegExp(`^(${WORD})?$`);
export const FILLED_LABEL_VALUE = new RegExp(`^${WORD}$`);

/** `LABEL_KEY` cannot also bound the prefix, as RE2 has no look-ahead. */
export function isLabelKey(text: string): boolean {
  return text.indexOf("/") <= LONGEST_NAME && LABEL_KEY.test(text);
}

export function isObjectName(text: unknown, longest = LONGEST_NAME): boolean {
  return typeof text === "string" && text.length <= longest && OBJECT_NAME.test(text);
}
