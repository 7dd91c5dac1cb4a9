/** PHP, Perl, R, Lua, Dart, Elixir, Erlang, Haskell and TeX, each of which needs only a line or two. */
import { atPlace, type Sign, withNextLine } from "../sign.ts";

export const otherLanguages: Sign[] = [
  { pattern: /^(?:PHP )?(?:Fatal|Parse) error: /, role: "crash" },
  { pattern: /^1\) [\w\\]{1,200}::\w/, cues: [" 1) "], role: "test", read: withNextLine },
  {
    pattern: /^There (?:was|were) \d+ (?:failure|error)s?:$/,
    role: "test",
    read: (around) =>
      around(2).text.startsWith("1) ")
        ? { offset: 2, text: `${around(2).text.slice(3)} ${around(3).text}` }
        : undefined,
  },
  { pattern: /^# +Failed test(?: '| at |$)/, role: "test" },
  { pattern: /^(?=.* \(failed\)$).*_test\.dart: /, role: "test" },
  { pattern: /^Can't locate \S+ in @INC/, role: "crash", kind: "MissingDependency" },
  {
    pattern: /^(?!#)(?=.* line \d+\.$).{1,400} at (\S{1,300}\.(?:pl|pm|t)) line (\d+)\.$/,
    cues: [" line "],
    role: "trouble",
    bonus: 10,
    read: atPlace,
  },
  { pattern: /^BEGIN failed--|^Compilation failed in require|^Execution halted$/, cues: ["halted"], role: "wrapper" },
  {
    pattern: /^Error in \S.{0,300} :(?: |$)/,
    role: "exception",
  },
  { pattern: /^Caused by error(?: in .{1,200})?:$/, role: "exception", chain: "causesPrevious", offset: 1 },
  { pattern: /^(?:\S{0,100}\/)?lua(?:jit|[\d.]{0,4}): \S/, cues: [" lua", "/lua"], role: "crash" },
  {
    pattern: /^\*\* \((?:\w{1,40}\.){0,6}(?:\w{0,40}Error|Mix|EXIT|exit)\b/,
    cues: ["** ("],
    role: "exception",
    bonus: 4,
  },
  { pattern: /^\d+\) (?:doc)?test .{1,400} \([\w.]{1,200}\)$/, cues: [") test ", ") doctest"], role: "test" },
  { pattern: /^(\S{1,300}\.l?hs):\(?(\d+)[\d:,()-]{1,24}: error/, role: "compile", read: atPlace },
  { pattern: /^\w{1,100}:\w{1,100} failed on line \d+$/, role: "test", read: withNextLine }, // Erlang
  {
    pattern: /^! (?:LaTeX Error|Package \w+ Error|Undefined control sequence|Missing \S+ inserted)/,
    cues: [" ! "],
    role: "compile",
  },
];
