/** A tool that we do not know may fail without any word for an error. Its complaint is then the last thing it said. */
import { anyOf } from "../any-of.ts";
import { causeNamedBy } from "../causes.ts";
import { type Around, place, type Told } from "../sign.ts";
import { isAdvice, withoutZeroCounts } from "./wrappers.ts";

const DISTANCE = 20;
const COMPLAINT_DISTANCE = 12;
const JUST_ABOVE = 3;
const NAMES_A_PLACE = /^(?:\S{1,2} +)?([^\s:]{1,300}\.[A-Za-z]\w{0,7}): ?(\d+)[: ].{0,20}[A-Za-z]{3}/;
const COMPLAINS = anyOf(
  /(?<![\w-])(?:not|no|never|please|should|must|requires?|needs?|only|too|wrong|bad|illegal|broken|empty|stale)\b/i,
  /(?<![\w-])(?:issues?|problems?|violations?|vulnerabilit(?:y|ies)|differs?|outdated|out of date|instead|expected)\b/i,
  /n't\b|\bat line \d|\b[45]\d\d +http/i,
);
const STARTS_THE_COMMAND = /^(?:[$>] |\+ \w|travis_time:start|##\[group\])/;
const NO_COMPLAINT = /^(?:at |warn|deprecat|make|The command |\d+ \|)/i;

export function lastWords(around: Around, distance = DISTANCE): Told | undefined {
  let complaint: Told | undefined;
  for (let offset = -1; offset >= -distance; offset--) {
    const { text, level, source } = around(offset);
    if (STARTS_THE_COMMAND.test(text)) break;
    if (source === "npm") continue;
    const told: Told = { role: "trouble", offset, text };
    if (level === "info" || level === "warning") {
      // A wrapper may pass on its child's output at a level of its own.
      if (offset >= -JUST_ABOVE && causeNamedBy(text)) complaint ??= { ...told, bonus: -16 };
    } else if (!NO_COMPLAINT.test(text) && !isAdvice(text)) {
      const [, path, line] = NAMES_A_PLACE.exec(text) ?? [];
      if (path) return { ...told, where: place(path, line) };
      const complains = offset >= -COMPLAINT_DISTANCE && COMPLAINS.test(withoutZeroCounts(text));
      if (complains) complaint ??= { ...told, bonus: -8 };
    }
  }
  return complaint;
}
