import type { JSX } from "preact";
import { NO_WORKLOAD } from "../../api/history.ts";
import { SECOND } from "../../api/time.ts";
import type { WorkloadPage as View } from "../views.ts";
import { isPassing, useData } from "./live.ts";
import { Message } from "./message.tsx";
import { Absent, Badge, Commands, Footnotes, kindName, useTitle } from "./parts.tsx";
import { addressOf, Link } from "./router.tsx";
import { addressOfLine, Durations, nameOfLine, RESULT_TONES, Strip } from "./run-history.tsx";
import { Rows, Table } from "./table.tsx";
import { clockTime, lengthOf, When } from "./time.tsx";
import { Changes, PatternBadge, patternInWords } from "./track-record.tsx";
import { workloadTitle } from "./workloads-page.tsx";

const RUNS_IN_A_PAGE = 15;

export function WorkloadPage({ path }: { path: string }): JSX.Element {
  const { data, failure } = useData<View>(path.slice(1));
  useTitle(data ? workloadTitle(data.workload) : "Workload");
  if (!data || (failure && !isPassing(failure))) return <Absent failure={failure} />;
  const { namespace, workload, current, runs, errors, notes, commands } = data;
  return (
    <>
      <div class="heading">
        <p class="dim">
          {workload === NO_WORKLOAD ? "In " : "Workload in "}
          <Link href={`/workloads?${new URLSearchParams({ namespace })}`}>{namespace}</Link>
        </p>
        <h1>{workloadTitle(workload)}</h1>
      </div>
      <div class="columns">
        <div>
          {current.length > 0 && <Current current={current} />}
          <RecentRuns view={data} />
          {errors.length > 0 && <Errors view={data} />}
        </div>
        <aside>
          {workload !== NO_WORKLOAD && <SinceLastSuccess view={data} />}
          <Commands commands={commands} />
        </aside>
      </div>
      {runs.length > 0 && <RunTable view={data} />}
      <Footnotes notes={notes} />
    </>
  );
}

function Current({ current }: Pick<View, "current">): JSX.Element {
  return (
    <section class="card now" aria-label="Now">
      <h2>Now</h2>
      <Rows
        items={current}
        keyOf={({ subject }) => addressOf(subject)}
        columns={{
          What: ({ subject }) => (
            <span class="who">
              <Link href={addressOf(subject)}>{subject.name}</Link>
              <small>{kindName(subject.kind)}</small>
            </span>
          ),
          State: ({ urgency, reason }) => <Badge tone={urgency}>{reason}</Badge>,
          Since: ({ time }) => <When time={time} />,
          Why: ({ message, mentions }) => <Message text={message} mentions={mentions} />,
        }}
      />
    </section>
  );
}

function RecentRuns({ view }: { view: View }): JSX.Element {
  const { namespace, runs, pattern, succeeded, failed, since, usualSeconds } = view;
  const [first, last] = [runs[0], runs.at(-1)];
  return (
    <section class="card" aria-label="Recent runs">
      <header>
        <h2>{patternInWords(view)}</h2>
        <PatternBadge pattern={pattern} />
      </header>
      {first && last && (
        <>
          <p class="dim">
            {succeeded.toLocaleString("en")} succeeded and {failed.toLocaleString("en")} failed since {clockTime(since)}
            .
          </p>
          <div class="history" style={{ "--runs": runs.length }}>
            <Durations runs={runs} usualSeconds={usualSeconds} />
            <Strip namespace={namespace} runs={runs} />
            <div class="axis">
              <When time={first.finishedAt} />
              <span class="legend">
                <span class="key fine">succeeded</span>
                <span class="key act">failed</span>
              </span>
              <When time={last.finishedAt} />
            </div>
          </div>
        </>
      )}
    </section>
  );
}

function Errors({ view: { namespace, errors, runs } }: { view: View }): JSX.Element {
  return (
    <section class="card" aria-label="Errors">
      <h2>
        Errors <span class="dim">in the last {runs.length === 1 ? "run" : `${runs.length} runs`}</span>
      </h2>
      <Rows
        items={errors}
        keyOf={({ latest }) => latest.id}
        columns={{
          Times: ({ count }) => <b>{count}</b>,
          Error: ({ latest }) => (
            <span class="who">
              <Link href={addressOfLine(namespace, latest)}>
                {latest.error ? <code>{latest.error.text}</code> : latest.reason}
              </Link>
              {latest.error && <small>{`${latest.reason}: ${latest.error.kind}`}</small>}
            </span>
          ),
          First: ({ firstAt }) => <When time={firstAt} />,
          Latest: ({ latest }) => <When time={latest.finishedAt} />,
        }}
      />
    </section>
  );
}

function RunTable({ view: { namespace, runs } }: { view: View }): JSX.Element {
  return (
    <section class="card compact" aria-label="Runs">
      <h2>Runs</h2>
      <Table
        items={runs.toReversed()}
        keyOf={({ id }) => id}
        parameter="page"
        size={RUNS_IN_A_PAGE}
        columns={{
          Run: (line) => <Link href={addressOfLine(namespace, line)}>{nameOfLine(line)}</Link>,
          Result: ({ result, reason, attempts }) => (
            <span class={`key ${RESULT_TONES[result]}`}>
              {reason ?? result} {attempts.length > 1 && <span class="dim">({attempts.length} attempts)</span>}
            </span>
          ),
          Error: ({ error }) => error && <code class="brief">{error.text}</code>,
          Ran: ({ seconds }) => seconds !== undefined && lengthOf(seconds * SECOND),
          Ended: ({ finishedAt }) => <When time={finishedAt} />,
        }}
      />
    </section>
  );
}

function SinceLastSuccess({ view }: { view: View }): JSX.Element {
  const { namespace, runs, lastSuccess, failedInARow, changes, wasCompared, blindSpots } = view;
  const line = runs.findLast(({ result }) => result === "Succeeded");
  return (
    <section class="card" aria-label="Last success">
      <h2>Last success</h2>
      <p>
        {line && <Link href={addressOfLine(namespace, line)}>{nameOfLine(line)}</Link>}{" "}
        {lastSuccess ? <When time={lastSuccess} /> : <span class="dim">None is known.</span>}
      </p>
      {lastSuccess && failedInARow > 0 && (
        <>
          <h3>What changed since</h3>
          {changes.length > 0 ? (
            <Changes changes={changes} />
          ) : (
            <p>{wasCompared ? "Nothing that can be seen." : "It is not known what those runs ran."}</p>
          )}
          <p class="dim small">{blindSpots}</p>
        </>
      )}
    </section>
  );
}
