import { Fragment, type JSX } from "preact";
import { useContext } from "preact/hooks";
import type { Cause, Overview } from "../views.ts";
import { CauseCard } from "./cause-card.tsx";
import { ProblemChart } from "./chart.tsx";
import { Choice, NameAndNamespace, Search } from "./filters.tsx";
import { useLastingRowFocus } from "./keys.ts";
import { isPassing, LatestStatus, useData } from "./live.ts";
import { mayMissFailures } from "./notices.tsx";
import { Absent, count, Empty, useTitle } from "./parts.tsx";
import { addressWith, Link, navigate } from "./router.tsx";

const NARROWING = ["namespace", "owner", "reason", "signature", "label", "name"];

function sectionOf({ urgency, isOver }: Cause): string {
  return urgency === "fine" ? "Nothing to do" : isOver ? "Failed" : "Going on now";
}

export function OverviewPage({ query }: { query: URLSearchParams }): JSX.Element {
  const { data, failure } = useData<Overview>(`overview?${query}`);
  const problems = data?.causes.filter(({ urgency }) => urgency !== "fine") ?? [];
  const total = problems.reduce((sum, { size }) => sum + size, 0);
  const isNarrowed = NARROWING.some((name) => query.has(name));
  const shown = failure && !isPassing(failure) ? undefined : data;
  useTitle(total > 0 ? count(total, "problem") : "Overview");
  useLastingRowFocus();
  return (
    <>
      <Filters query={query} choices={data?.choices} isNarrowed={isNarrowed} />
      {!shown && <Absent failure={failure} />}
      {shown && total > 0 && <Summary problems={problems} total={total} overview={shown} />}
      {shown?.causes.length === 0 && <NoProblems isNarrowed={isNarrowed} hasOlder={shown.older > 0} />}
      {shown?.causes.map((cause, at, all) => (
        <Fragment key={cause.urgency + cause.signature}>
          {all.findIndex((other) => sectionOf(other) === sectionOf(cause)) === at && (
            <h2 class="section">{sectionOf(cause)}</h2>
          )}
          <CauseCard cause={cause} page={(query.has("reason") || query.has("signature")) && shown.page} />
        </Fragment>
      ))}
      {shown && shown.older > 0 && (
        <p class="footnote">
          {shown.older.toLocaleString("en")} more ended before this period.{" "}
          <Link href={addressWith({ since: "forever" })}>Show them</Link>
        </p>
      )}
    </>
  );
}

function Filters(props: { query: URLSearchParams; choices?: Overview["choices"]; isNarrowed: boolean }): JSX.Element {
  const { query, choices, isNarrowed } = props;
  const periods: [string, string][] = [
    ["1h", "Last hour"],
    ["3d", "Last 3 days"],
    ["7d", "Last 7 days"],
    ["forever", "Any time"],
  ];
  return (
    <search class="filters">
      <NameAndNamespace query={query} namespaces={choices?.namespace ?? []} />
      <Choice query={query} name="owner" label="Owner" unset="Any owner" options={choices?.owner ?? []} />
      <Choice query={query} name="reason" label="Reason" unset="Any reason" options={choices?.reason ?? []} />
      <Search query={query} name="label" label="Labels" placeholder="Labels: team=data" />
      <Choice query={query} name="since" label="Period" unset="Last 24 hours" options={periods} />
      <label>
        <input
          type="checkbox"
          checked={query.has("healthy")}
          onChange={({ currentTarget }) => navigate(addressWith({ healthy: currentTarget.checked ? "1" : undefined }))}
        />
        Healthy too
      </label>
      {isNarrowed && <Link href="/">Clear</Link>}
    </search>
  );
}

function NoProblems({ isNarrowed, hasOlder }: { isNarrowed: boolean; hasOlder: boolean }): JSX.Element {
  const status = useContext(LatestStatus);
  if (isNarrowed) {
    return (
      <Empty title="Nothing matches these filters">
        <Link href="/">Clear them</Link> to see every problem.
      </Empty>
    );
  }
  const title = mayMissFailures(status?.unreadable)
    ? "No problem shows in what you may read"
    : `Nothing is stuck, and nothing has failed${hasOlder ? " in this period" : ""}`;
  return <Empty title={title}>New problems appear here as they happen.</Empty>;
}

/** It says what it counts, since "4 need you" could be problems or causes. */
function whoNeedsYou(urgent: number, causes: number, total: number): string {
  if (causes === 1) return total === 1 ? "It needs you." : "That cause needs you.";
  if (urgent === causes) return `${causes === 2 ? "Both" : `All ${causes}`} causes need you.`;
  return `${urgent} of the causes ${urgent === 1 ? "needs" : "need"} you.`;
}

function Summary({ problems, total, overview }: { problems: Cause[]; total: number; overview: Overview }): JSX.Element {
  const { failed, ongoing, schedules } = overview.tally;
  const urgent = problems.filter(({ urgency }) => urgency === "act").length;
  const fresh = problems.filter(({ trackRecord }) => trackRecord?.pattern === "New").length;
  const figures: [amount: number, one: string, many: string][] = [
    [failed, "run failed", "runs failed"],
    [ongoing, "stuck or waiting", "stuck or waiting"],
    [schedules, "schedule in trouble", "schedules in trouble"],
    [fresh, "cause is new", "causes are new"],
  ];
  return (
    <section class="card summary" aria-label="Summary">
      <div>
        <h1>
          {count(total, "problem")}, {count(problems.length, "cause")}.{" "}
          {urgent > 0 && <span class="verdict act">{whoNeedsYou(urgent, problems.length, total)}</span>}
        </h1>
        <ul>
          {figures
            .filter(([amount]) => amount > 0)
            .map(([amount, one, many]) => (
              <li key={one}>
                <b>{amount.toLocaleString("en")}</b> {amount === 1 ? one : many}
              </li>
            ))}
        </ul>
      </div>
      <ProblemChart chart={overview.chart} />
    </section>
  );
}
