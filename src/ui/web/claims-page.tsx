import type { ComponentChildren, JSX } from "preact";
import { formatBytes } from "../../api/quantity.ts";
import { SECOND } from "../../api/time.ts";
import type { ClaimEntry } from "../../claims/inventory.ts";
import type { Claims, Urgency } from "../views.ts";
import { NameAndNamespace } from "./filters.tsx";
import { useData } from "./live.ts";
import { Message } from "./message.tsx";
import { Absent, Badge, Copyable, Empty, useTitle } from "./parts.tsx";
import { Table } from "./table.tsx";
import { When } from "./time.tsx";

const TONES: Record<string, Urgency> = { Orphaned: "stuck", InUse: "fine", Restorable: "queued", Held: "act" };

export function ClaimsPage({ query }: { query: URLSearchParams }): JSX.Element {
  // Each answer costs a dozen lists.
  const { data, failure } = useData<Claims>("claims", 10 * SECOND);
  useTitle("Claims");
  if (!data || failure?.code === 403) return <Absent failure={failure} />;
  const { items, volumes, totals, unreadable } = data;
  if (items.length + volumes.length === 0) {
    return <Empty title="There are no volume claims">Each claim is listed here, with whether anything needs it.</Empty>;
  }
  const matches = (namespace: string | null, name: string | null): boolean =>
    [null, namespace].includes(query.get("namespace")) && (name ?? "").includes(query.get("name")?.trim() ?? "");
  const isOrphan = ({ verdict }: ClaimEntry): number => Number(verdict === "Orphaned");
  const claims = items.filter((one) => matches(one.namespace, one.name)).sort((a, b) => isOrphan(b) - isOrphan(a));
  const released = volumes.filter((one) => matches(one.namespace, one.claim));
  const namespaces = [...new Set([...items, ...volumes].flatMap(({ namespace }) => namespace ?? []))].sort();
  return (
    <>
      <div class="heading">
        <h1>
          {totals.freeableBytes > 0
            ? `${formatBytes(totals.freeableBytes)} could be freed`
            : "Nothing is known to be safe to free"}
        </h1>
        <p class="dim">
          {totals.unusedBytes > 0 &&
            `${formatBytes(totals.unusedBytes)} is in unused claims, which are reclaimed only by hand. `}
          {unreadable.length > 0 && `You may not list ${unreadable.join(", ")}, so no claim counts as orphaned.`}
        </p>
      </div>
      <search class="filters">
        <NameAndNamespace query={query} namespaces={namespaces} />
      </search>
      {released.length > 0 && (
        <section class="card claims" aria-label="Volumes without a claim">
          <h2>Volumes without a claim</h2>
          <Table
            items={released}
            keyOf={({ name }) => name}
            parameter="volumes"
            columns={{
              Claim: ({ claim, namespace, name }) => (
                <Name name={claim ?? name} note={namespace} volume={claim && name} />
              ),
              Size: ({ size }) => size,
              State: ({ state }) => <Badge tone={TONES[state] ?? "retry"}>{state}</Badge>,
              "Undo ends": ({ purgeAt }) => purgeAt && <When time={purgeAt} isDeadline />,
              Why: ({ message, restore }) => (
                <>
                  {message}
                  {restore && <Copyable line={restore} />}
                </>
              ),
            }}
          />
        </section>
      )}
      {claims.length > 0 && (
        <section class="card claims" aria-label="Claims">
          <h2>Claims</h2>
          <Table
            items={claims}
            keyOf={({ namespace, name }) => `${namespace}/${name}`}
            parameter="page"
            columns={{
              Claim: ({ name, namespace }) => <Name name={name} note={namespace} />,
              Size: ({ size }) => size,
              Verdict: ({ verdict }) => <Badge tone={TONES[verdict] ?? "retry"}>{verdict}</Badge>,
              Reclaim: dueOf,
              Why: ({ message, mentions }) => <Message text={message} mentions={mentions} />,
            }}
          />
        </section>
      )}
      {claims.length + released.length === 0 && <Empty title="Nothing matches these filters" />}
    </>
  );
}

function Name({ name, note, volume }: { name: string; note: string | null; volume?: string | null }): JSX.Element {
  return (
    <span class="who">
      <b>{name}</b>
      <small>{note}</small>
      {volume && <small>volume {volume}</small>}
    </span>
  );
}

function dueOf({ dueAt, verdict, mode }: ClaimEntry): ComponentChildren {
  if (dueAt) return <When time={dueAt} isDeadline />;
  if (verdict !== "Orphaned") return null;
  return <span class="dim">{mode ? { Observe: "only observed", Enforce: "not marked yet" }[mode] : "no policy"}</span>;
}
