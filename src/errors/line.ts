/** Takes the colour and the log prefix off a line, and notes what the prefix said. */
import { anyOf } from "./any-of.ts";
import { readStructured } from "./structured-line.ts";

type Level = "info" | "warning" | "error" | "fatal";

export interface Line {
  text: string;
  /** The width of the blank space between the prefix and the text. */
  indent: number;
  level?: Level | undefined;
  /** npm marks even the details of its report as errors, and a CI system marks the errors that fail a step. */
  source?: "npm" | "ci" | undefined;
}

const CONTROLS =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
  /\x1b\[[0-9;?]{0,32}[ -/]?[@-~]|\x1b\][^\x07\x1b]{0,256}(?:\x07|\x1b\\)|\x1b\(B|[\x00-\x08\x0b-\x1f\x7f-\x9f\ufeff]/g;
/** Colour whose escape character was lost when the log was copied, or spelled out by GitHub's command line. */
const BARE_COLOUR = /\ufffd?\[(?:[0-9]{1,2}(?:;[0-9]{1,3}){0,4}m(?![\]s])|0K)|\^\[\[[0-9;]{0,32}[mK]/g;

export function withoutColour(raw: string): string {
  return raw.replace(CONTROLS, "").replace(BARE_COLOUR, "");
}

const LEVEL =
  "TRACE|DEBUG|DBG|INFO|INF|NOTICE|LOG|WARNING|WARN|WRN|ERROR|ERRO|ERR|SEVERE|CRITICAL|CRIT|FATAL|FATA|FTL|PANIC|PANI|ALERT|EMERG";
const LEVEL_IN_ANY_CASE = LEVEL.replace(/\w/g, (letter) => `[${letter}${letter.toLowerCase()}]`);
const CLOCK = String.raw`\d\d:\d\d:\d\d(?:[.,:]\d{1,9})?(?: ?[AP]M)?(?:Z| ?[+-]\d\d:?\d\d| (?:UTC|GMT|[CEMP][ESD]S?T))?`;
const DATE = String.raw`\d{2,4}[-/.]\d\d(?:[-/.]\d{2,4})?|\d{6}|\d\d [A-Z][a-z]{2} \d{4}|(?:[A-Z][a-z]{2} )?[A-Z][a-z]{2} {1,2}\d{1,2}(?:, \d{4})?`;
const TIME = `(?:(?:${DATE})(?:, |[T _.-]))?${CLOCK}(?:(?<=[A-Z]{3}) 20\\d\\d)?`;

/** Each may open a line. The last group that matches, if any, is a level. */
const OPENING = anyOf(
  new RegExp(String.raw`${TIME}:?(?: stdout [FP]| stderr [FP])?(?:\s|$)`, "y"),
  new RegExp(String.raw`\[(?:([DIWEC]) )?(?:\d{6} )?${TIME}(?:: ?| )?(${LEVEL})?[^\]]{0,40}\]:? ?`, "y"),
  /\d\d?:\d\d[AP]M (DBG|INF|WRN|ERR|FTL) /y, // zerolog
  /\[?([IWEF])\d{3,4} \d\d:\d\d:[\d.]{2,16} {1,8}(?:\d{1,20} )?[^\s\]]{1,200}\] ?/y, // klog and glog
  /([DIWEF]), \[[^\]]{1,60}\] {1,2}[A-Z]{4,5} -- [^:]{0,40}: /y, // Ruby
  new RegExp(String.raw` ?\[ ?(${LEVEL_IN_ANY_CASE}) {0,6}\]:?(?:\s|$)`, "y"),
  new RegExp(String.raw`(${LEVEL})(?::[\w.]{1,80}:(?! )|\[[\d:TZ+-]{4,30}\] ?)`, "y"), // Python and logrus
  new RegExp(String.raw` ?(${LEVEL})(?:\s{1,5}(?=[[|-]|\d{2,4}[-/:])|\t)`, "y"),
  / ?(TRACE|DEBUG|INFO|NOTICE|WARNING|WARN|info|debug|warn|warning)(?::| ) ?/y,
  /##\[(error|warning|debug)\]|::(error|warning)(?: [^:]{0,200})?::/y, // GitHub Actions and Azure Pipelines
  /npm (ERR)!(?: |$)|npm (error|warn|WARN|notice)(?: |$)/y,
  /\[(?:rank ?\d{1,5}|default\d{1,3}|\d{1,3})\]:? ?/y,
  /\[(?!gw\d)[a-z][\w./-]{1,200}(?: : [\w.-]{1,80})?\](?: |$)/y, // a container, a pod or a step
  /[a-z][a-z\d-]{1,200}-[a-z\d]{5}(?:-[a-z\d-]{0,60}\d{3})?: (?<=\d.{0,6})/y, // a pod, as Argo names it
  /[a-z][a-z\d.]{0,60}-[a-z\d.-]{1,200} [a-z][a-z\d-]{0,62} (?=\{"|time=|level=|[IWEF]\d{4} )/y, // a pod and its container, as stern names them
  /#\d{1,3} \d{1,5}\.\d{1,3}(?: |$)|^\d{1,5}\.\d{1,3} (?<=^.{6})|\([\w.]{1,60} pid=\d{1,8}[^)]{0,40}\) /y, // BuildKit and Ray
  /(?:[a-z][\w.-]{0,60}[-_]\d{1,3}|(?!error |fatal )[a-z][\w-]{1,60}) {1,30}\| /y, // Compose
  /(?:(?!error |fatal )[a-z][\w-]{1,30}|\d{1,7}:[CMSX]|\[Nest\] \d{1,7} {1,8}-|\[Container\]) (?=\d\d[\d:/ ][\w ,/]{0,12}:\d\d[:.])/y, // a name before the time
  /(?:@?[\w/-]{1,60}:|(?:apps|packages)\/[\w/-]{1,60} )(?:build|test|lint|typecheck)[\w:-]{0,20}: /y, // a monorepo's task
  /(?:node-pre-)?gyp (?:(info|WARN)|(ERR)!(?: stack)?) /y,
  / {1,8}\[(?:javac?|junit|exec)\] /y, // Ant
  /➤ YN\d{4}: (?:[│·] )?/y, // Yarn
);

/** These are part of a prefix only after a time. `ERROR:` stays, so that a log reads the same with timestamps added. */
const CONTINUATION = anyOf(
  new RegExp(
    String.raw` {0,4}(?!(?:FATAL )?ERROR: |FATAL: )(?:[-|] |[a-z]{1,20}\.)?(${LEVEL})(?::? {1,5}|\t|:?$)`,
    "y",
  ),
  /(info|warn|error|fatal|debug)\t/y,
  /([DINWEFC])(?: \||!| [\w./-]{1,200}:\d{1,5}\]) /y, // etcd, Telegraf and TensorFlow
  /\d{1,20} (?=\[[A-Z])/y, // MySQL's thread
  / {0,4}(?:\{[\w.]{1,80}:\d{1,5}\}|\[[^\][]{1,100}\]|\d{1,7} {1,4}---):? /y,
  new RegExp(String.raw` {0,4}(?:- |\| )?[\w.:-]{1,80} {1,20}(?:[-|] )?(?=(?:${LEVEL})\b(?!:))`, "y"),
);

/** After a time and a level come the logger's name and a separator. */
const LOGGER =
  / {0,8}(?:: |==> |\d{1,7} --- (?:\[[^\]]{1,60}\] ){1,2}[\w.$[\]/-]{1,120} {1,40}: |<[\d.]{5,20}> ?|[\w./-]{1,120}\.go:\d{1,5}\t|[-|] (?:[\w.:<>]{1,120}(?: run '[^']{1,80}')? {1,20}[-|] )?|[\w.$:-]{1,120} {1,40}[-:|] |(?![\w.$]{0,120}(?:Error|Exception):)(?:[A-Z][a-z]{1,20}[A-Z][\w$]{1,60}|[a-z_]{1,40}(?:\.[a-z_]{1,40}){1,8}|\d{1,7}#\d{1,7}): )/y;

function levelNamed(name: string): Level {
  if (/^(?:f|crit|c$|pani|dpanic|emerg|alert)/i.test(name)) return "fatal";
  if (/^(?:e|severe)/i.test(name)) return "error";
  return /^w/i.test(name) ? "warning" : "info";
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text) ?? undefined;
}

/** As `gh run view --log` prints them. */
const JOB_AND_STEP = /^[^\t]{1,200}\t[^\t]{1,200}\t(?=\d{4}-)/;
/** Airflow passes on what a task's command prints at a level of its own, which says nothing of the line. */
const RELAYED =
  /\{(?:subprocess|bash(?:_operator)?|pod(?:_manager|_launcher)?|spark_submit(?:_hook)?|process_utils|docker|ssh)\.py:\d{1,5}\} INFO -(?: |$)/y;
const MOST_PREFIX_PARTS = 12;

function withoutPrefix(whole: string, outerLevel?: Level): Line {
  let level = outerLevel;
  let at = whole.includes("\t") ? (JOB_AND_STEP.exec(whole)?.[0].length ?? 0) : 0;
  let hasTime = false;
  let source: Line["source"];
  for (let parts = 0; parts < MOST_PREFIX_PARTS; parts++) {
    if (whole[at] === "{") at += matchAt(RELAYED, whole, at)?.[0].length ?? 0;
    const mayContinue: boolean =
      hasTime && (level === undefined || whole[at] === "[" || /^[A-Z]{4}/.test(whole.slice(at, at + 4)));
    const match: RegExpExecArray | undefined =
      matchAt(OPENING, whole, at) ?? (mayContinue ? matchAt(CONTINUATION, whole, at) : undefined);
    if (!match) break;
    at += match[0].length;
    hasTime ||= /\d:\d\d:\d/.test(match[0]);
    if (match[0].startsWith("npm ")) source = "npm";
    else if (match[0] === "##[error]") source = "ci";
    const name = match.findLast((group, index) => index > 0 && group !== undefined);
    if (name === undefined) continue;
    // A wrapper relays its child's lines at its own level, so the innermost level is the one that counts.
    level = levelNamed(name);
    if (hasTime) at += matchAt(LOGGER, whole, at)?.[0].length ?? 0;
  }
  const rest = whole.slice(at).trimEnd();
  const text = rest.trimStart();
  return { text, indent: rest.length - text.length, level, source };
}

export function readLine(raw: string): Line {
  const line = withoutPrefix(withoutColour(raw));
  const record = readStructured(line.text);
  if (!record) return line;
  return withoutPrefix(
    withoutColour(record.message),
    record.level === undefined ? line.level : levelNamed(record.level),
  );
}
