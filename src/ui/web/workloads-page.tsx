import type { JSX } from "preact";
import { NO_WORKLOAD } from "../../api/history.ts";
import { SECOND } from "../../api/time.ts";
import type { Workloads, WorkloadView } from "../views.ts";
import { NameAndNamespace } from "./filters.tsx";
import { useData } from "./live.ts";
import { Message } from "./message.tsx";
import { Absent, Badge, count, Empty, Footnotes, Pager, useTitle } from "./parts.tsx";
import { addressOfWorkload, Link } from "./router.tsx";
import { Strip } from "./run-history.tsx";
import { Rows } from "./table.tsx";
import { lengthOf, When } from "./time.tsx";
import { PatternBadge, patternInWords } from "./track-record.tsx";

export function workloadTitle(workload: string): string {
  return workload === NO_WORKLOAD ? "One-off runs" : workload;
}

export function WorkloadsPage({ query }: { query: URLSearchParams }): JSX.Element {
  const { data, failure } = useData<Workloads>(`workloads?${query}`, 2 * SECOND);
  useTitle("Workloads");
  if (!data) return <Absent failure={failure} />;
  const { workloads, total, troubled, page, namespaces, notes } = data;
  if (namespaces.length === 0) {
    return (
      <>
        <Empty title="No workload has run yet">
          A workload is what runs again and again, such as a CronJob, or the tasks that share a workload's name.
        </Empty>
        <Footnotes notes={notes} />
      </>
    );
  }
  return (
    <>
      <div class="heading">
        <h1>
          {count(total, "workload")}.{" "}
          {troubled > 0 && <span class="act">{troubled.toLocaleString("en")} in trouble.</span>}
        </h1>
      </div>
      <search class="filters">
        <NameAndNamespace query={query} namespaces={namespaces} />
      </search>
      {total === 0 ? (
        <Empty title="Nothing matches these filters" />
      ) : (
        <section class="card workloads" aria-label="Workloads">
          <Rows
            items={workloads}
            keyOf={({ namespace, workload }) => `${namespace}/${workload}`}
            columns={{
              Workload: ({ namespace, workload }) => (
                <span class="who">
                  <Link href={addressOfWorkload(namespace, workload)}>{workloadTitle(workload)}</Link>
                  <small>{namespace}</small>
                </span>
              ),
              "Recent runs": ({ namespace, runs }) => runs.length > 0 && <Strip namespace={namespace} runs={runs} />,
              State: (workload) => <Standing workload={workload} />,
              "Last success": ({ lastSuccess }) =>
                lastSuccess ? <When time={lastSuccess} /> : <span class="dim">none</span>,
              Usually: ({ usualSeconds }) => usualSeconds !== undefined && lengthOf(usualSeconds * SECOND),
            }}
          />
          <Pager {...page} total={total} />
        </section>
      )}
      <Footnotes notes={notes} />
    </>
  );
}

function Standing({ workload }: { workload: WorkloadView }): JSX.Element {
  const { current, runs, pattern, succeeded, failed } = workload;
  const [trouble] = current.filter(({ urgency }) => urgency !== "fine");
  const latest = runs.at(-1);
  if (workload.workload === NO_WORKLOAD)
    return <span class="dim">{`${succeeded} succeeded, and ${failed} failed.`}</span>;
  if (trouble) {
    return (
      <span class="who">
        <span>
          <Badge tone={trouble.urgency} /> {trouble.reason}
        </span>
        <small class="brief">
          <Message text={trouble.message} />
        </small>
      </span>
    );
  }
  return (
    <span class="who">
      <span class={pattern ? "" : "dim"}>
        <PatternBadge pattern={pattern} /> {patternInWords(workload)}
      </span>
      {latest?.result === "Failed" && <code class="brief">{latest.error?.text ?? latest.reason}</code>}
    </span>
  );
}
