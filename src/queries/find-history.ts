/** Which history a name stands for. */
import { type History, NO_WORKLOAD } from "../api/history.ts";
import { emptyHistory, withNews } from "../history/merge.ts";
import type { KnownHistory } from "./history.ts";
import { namesKind } from "./references.ts";

/** The kinds whose short names and plurals are known, by the word that a workload's or a run's name has for them. */
const KINDS: Record<string, string> = {
  cronjob: "CronJob",
  task: "WardenTask",
  wardentask: "WardenTask",
  taskrun: "TaskRun",
};

/** `typed` is a workload's whole name, `KIND/NAME`, a bare name, or the name of one of its runs. */
export function historiesNamed(all: readonly KnownHistory[], typed: string): KnownHistory[] {
  const isNamed = (name: string | undefined): boolean => {
    if (name === undefined) return false;
    const [kind = "", ...rest] = name.split("/");
    const [word = "", ...path] = typed.split("/");
    const isKind =
      word.toLowerCase() === kind.toLowerCase() ||
      namesKind(word.toLowerCase().replace(/\..*/, ""), KINDS[kind.toLowerCase()] ?? kind);
    return rest.join("/") === typed || (isKind && rest.join("/") === path.join("/"));
  };
  const own = all.filter(({ history }) => history.workload === typed || isNamed(history.workload));
  if (own.length > 0) return own;
  return all.flatMap(({ namespace, history }) => {
    const lines = history.runs.filter(({ run, workload }) => isNamed(run) || isNamed(workload));
    if (lines.length === 0) return [];
    return [{ namespace, history: history.workload === NO_WORKLOAD ? historyOfLines(lines, history, typed) : history }];
  });
}

/** One-off runs share a history, but those of one name can still be listed by themselves. */
function historyOfLines(lines: History["runs"], { owner }: History, typed: string): History {
  const [first] = lines;
  return withNews(emptyHistory(first?.workload ?? typed, owner, first?.finishedAt ?? ""), { runs: lines, waits: [] });
}
