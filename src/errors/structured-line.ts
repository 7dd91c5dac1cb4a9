/** Reads the level and the message of a line of JSON or logfmt. */

interface LogRecord {
  level: string | undefined;
  message: string;
}

type Fields = Record<string, unknown>;

const LEVEL_FIELDS = ["level", "severity", "levelname", "lvl", "log.level", "loglevel", "@level", "@l", "LogLevel"];
const MESSAGE_FIELDS = ["msg", "message", "event", "log", "@message", "@m", "@mt", "Message", "textPayload", "body"];
const ERROR_FIELDS = [
  "error",
  "err",
  "Error",
  "error.message",
  "errorMessage",
  "error_message",
  "cause",
  "reason",
  "detail",
];
const TRACE_FIELDS = ["exception", "exc_info", "traceback", "stack_trace", "error.stack_trace", "Exception", "@x"];

const PAIR = /(?<!\S)([\w.@]{1,40})=(?:"((?:[^"\\]|\\.)*)"|(\S*))/g;
const JSON_PAIR = /"([\w.@]{1,40})": ?"((?:[^"\\]|\\.)*)/g;
const IS_LOGFMT = /^(?:time|ts|t|timestamp|level|lvl|at|msg)=/;

export function readStructured(text: string): LogRecord | undefined {
  const fields = /^\{ ?"/.test(text) ? parseJson(text) : IS_LOGFMT.test(text) ? parseLogfmt(text) : undefined;
  if (!fields) return undefined;
  const error =
    causeInTrace(firstText(fields, TRACE_FIELDS)) || firstText(fields, ERROR_FIELDS) || describedError(fields);
  const said = firstText(fields, MESSAGE_FIELDS);
  const message = said.trim().includes("\n") ? causeInTrace(said) : said;
  return {
    level: nameOfLevel(levelIn(fields)) ?? impliedLevel(fields, error),
    message: (message.includes(error) ? message : [message, error].filter(Boolean).join(": ")).replaceAll("\n", " "),
  };
}

/** Docker's records wrap a line that may have a level of its own. */
function impliedLevel(fields: Fields, error: string): string | undefined {
  if (error && (fields.error || fields.err || fields.Error || fields.errorMessage)) return "error";
  return fields.log ? undefined : "info";
}

/** Elastic's schema may nest the level, and MongoDB calls it `s`. */
function levelIn(fields: Fields): unknown {
  const named = LEVEL_FIELDS.map((name) => fields[name]).find((value) => value !== undefined);
  return named ?? (fields.log as Fields | undefined)?.level ?? (fields.ctx ? fields.s : undefined);
}

function parseJson(text: string): Fields {
  try {
    return JSON.parse(text) as Fields;
  } catch {
    // A line with a long stack trace in it is cut short, and its first fields still tell the error.
    return Object.fromEntries([...text.matchAll(JSON_PAIR)].map(([, name, value]) => [name, unescaped(value)]));
  }
}

function parseLogfmt(text: string): Fields {
  const pairs = [...text.matchAll(PAIR)];
  return Object.fromEntries(pairs.map(([, name, quoted, bare]) => [name, bare ?? unescaped(quoted)]));
}

function unescaped(quoted = ""): string {
  return quoted.replace(/\\(.)/g, (_, letter) => (letter === "n" ? "\n" : letter === "t" ? "\t" : letter));
}

function firstText(fields: Fields, names: readonly string[]): string {
  const values = names.map((name) => fields[name]);
  return (
    values.find((value): value is string => typeof value === "string" && !/^(?:|null|<?nil>?|none)$/i.test(value)) ?? ""
  );
}

/** pino, Bunyan, MongoDB and Elastic's schema give the error as an object, and structlog as a list of them. */
function describedError(fields: Fields): string {
  const error = [fields.err ?? fields.error ?? fields.exception ?? fields.error_detail ?? fields.attr].flat().at(-1);
  if (typeof error !== "object" || error === null) return "";
  const parts = [
    ["type", "name", "class", "exc_type"],
    [...MESSAGE_FIELDS, "exc_value", "error"],
  ].map((names) => firstText(error as Fields, names));
  return parts.filter(Boolean).join(": ");
}

/** The cause is the first exception in Python's chain, and the last in the JVM's. */
function causeInTrace(trace: string): string {
  const lines = trace.split("\n").filter((line) => /^\S/.test(line));
  const header = lines.findIndex((line) => line.startsWith("Traceback (most"));
  if (header >= 0) return lines[header + 1] ?? "";
  // Go's programs quote a failed command's output after its status.
  if (/exit status \d+$/.test(lines[0] ?? "")) return lines.slice(0, 2).join(": ");
  return lines.findLast((line) => line.startsWith("Caused by: "))?.slice("Caused by: ".length) ?? lines[0] ?? "";
}

function nameOfLevel(level: unknown): string | undefined {
  if (typeof level === "string") return level;
  if (typeof level !== "number") return undefined;
  // These are the numbers of pino and Bunyan.
  return level > 60 || level < 40 ? "info" : level >= 60 ? "fatal" : level >= 50 ? "error" : "warn";
}
