import { shortHash } from "../api/hash.ts";

const READ = 2000;
const COMPARED = 300;

const MONTH = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec";

/** What changes from run to run, and is more than one plain word or number. */
const VARYING = [
  /\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/gi,
  /\b\d{4}-\d\d-\d\d(?:[T _]\d\d[:_-]\d\d(?:[:_-][\d.,]{2,12})?(?:Z|[+-]\d\d:?\d\d)?)?/g,
  new RegExp(String.raw`\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b,?(?= )|\b(?:${MONTH})(?= {1,2}\d)|(?<=\d )[AP]M\b`, "g"),
  /(?<![\w:])(?:[0-9a-f]{0,4}:){2,7}[0-9a-f]{1,4}(?![\w:])/gi, // IPv6, MAC addresses and clocks
  /(?<=\b(?:request|trace|span|correlation|session|host|query|job|run|transaction)[ _-]?id["']?[:=] ?["']?)[\w+/=:.-]{1,200}/gi,
  /(?<=\/tmp)\w{6,10}\b|(?<=\/tmp\.)\w{6,12}\b|(?<=\/tmp\/[\w-]{1,30}-)\w{6,10}\b/g,
  /(?<=-)(?:[bcdfghj-np-tv-z24-9]{8,10}-)?[bcdfghj-np-tv-z24-9]{5}(?![\w-])/g, // Kubernetes' generated names
  /(?<=@)[0-9a-f]{5,8}\b|\b(?:0x[0-9a-f]{1,16}|[0-9a-f]{8,128})\b/gi,
  /(?<=\b(?:rank|worker|thread|node|gpu|pid|shard|part|task|job|user|o|gw))\d{1,9}\b/gi,
];

/** A number after one of these says which error it is. */
const BEFORE_A_CODE =
  /(?:\b(?:http(?:\/[\d.]{1,3})?|status|code|errno|error|err|signal|sqlstate|response|returned|responded with|got|exited with|ORA)|(?:status|exit|error)_?code|Error|Exception)["']?[ :=(#[-]{1,3}["']?$/i;
const AFTER_A_STATUS =
  /^[ :(]{1,2}(?:Bad |Unauthori|Forbidden|Not |Conflict|Gone|Too |Internal|Service|Gateway|Unprocess|Request |Method |(?:Client|Server) Error)/;
const AFTER_A_COUNT = /^[.,:]\d|^ (?:[a-z]{2,20}s|of)\b/;

function plainWord(word: string, at: number, text: string): string {
  if (!/\d/.test(word)) return word;
  if (/^\d+$/.test(word)) {
    const before = text.slice(Math.max(0, at - 24), at);
    const after = text.slice(at + word.length, at + word.length + 24);
    const isStatus = /^[45]\d\d$/.test(word);
    if (isStatus && (AFTER_A_STATUS.test(after) || /(?:HTTP|status) $/i.test(before))) return word;
    if (isStatus && after === "" && before.endsWith(": ")) return word;
    const isCount = AFTER_A_COUNT.test(after) || (word === "1" && /^ [a-z]/.test(after));
    const isCode = word.length <= 5 && BEFORE_A_CODE.test(before) && !isCount;
    return isCode && (isStatus || !/(?:got|returned|response)\W{1,3}$/i.test(before)) ? word : "#";
  }
  // A name such as `s3`, `utf8` or `Base64Error`, or a code such as `TS2304` or `42P01`, is no id.
  const isName = /^[A-Za-z]+\d{1,2}(?:[A-Za-z][a-z]*(?:[A-Z][a-z]+)*)?$|^[A-Z]{1,4}\d{3,4}$|^\d\d[A-Z]\d\d$/.test(word);
  return isName && !/^[0-9a-f]{6,}$/.test(word) ? word : "#";
}

function generalise(text: string): string {
  let result = text.slice(0, READ);
  for (const pattern of VARYING) result = result.replace(pattern, "#");
  return result
    .replace(/[A-Za-z0-9]+/g, plainWord)
    .replace(/# ?(?:[KMGT]i?B|[kKMG]b?|bytes?|B|ms|[µun]s|(?:milli)?seconds?|secs?|minutes?|mins?|hours?|s)\b/g, "#")
    .replace(/-?#(?:[\s.,:/_+-]{0,2}#)*/g, "#")
    .replace(/(# [a-z]{2,20}?)(?:s|\(s\))(?![a-z])/g, "$1")
    .replace(/\s+/g, " ")
    .slice(0, COMPARED);
}

/** The same for two texts that differ only in their times, ids, addresses and counts. */
export function fingerprintOf(text: string): string {
  return shortHash(generalise(text), 12);
}
