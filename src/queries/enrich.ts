/** Adds to an answer what takes more requests to know: the errors that logs name, and each workload's history. */
import type { KubeClient } from "../kube/client.ts";
import { type Answer, overview, type Question } from "./answer.ts";
import type { Explained } from "./explainer.ts";
import { LogErrors, type ReadLimits } from "./log-errors.ts";
import { objectsAskedFor } from "./problems.ts";
import { runsIn } from "./runs.ts";
import { historyKeyFinder, withHistories } from "./with-history.ts";

const MOST_LOGS = 50;
/** Enough of a named subject's earlier failures to tell whether the latest is new. */
const MOST_EARLIER_LOGS = 10;

/** Keep one while following a cluster: it reads each log once. */
export class Enricher {
  readonly #errors: LogErrors;

  constructor(
    private readonly client: KubeClient,
    private readonly question: Question,
    private readonly readsLogs: boolean,
  ) {
    this.#errors = new LogErrors(client);
  }

  async withErrors(answer: Answer): Promise<Answer> {
    const isThorough = this.question.references.length > 0;
    const notes = await this.#read(answer, this.#askedFor(answer), { most: MOST_LOGS, isThorough });
    return { ...answer, diagnosed: this.#errors.attach(answer), notes: [...answer.notes, ...notes] };
  }

  /** For an answer that has its errors. */
  async withHistories(answer: Answer): Promise<Answer> {
    const isNamed = this.question.references.length > 0;
    const wanted = this.#askedFor(answer).filter(({ diagnosis }) => isNamed || diagnosis.outlook !== "healthy");
    if (wanted.length === 0) return answer;
    const diagnosed = isNamed ? await this.#neighboursOf(answer) : answer.diagnosed;
    const runs = runsIn({ ...answer, diagnosed });
    return { ...answer, diagnosed: await withHistories(this.client, answer, wanted, runs) };
  }

  /** Every subject of the namespace, with the errors of the other runs of the named subjects' workloads. */
  async #neighboursOf(answer: Answer): Promise<Explained[]> {
    const world = { ...answer, diagnosed: overview(answer.snapshot, this.question, answer.now) };
    const runs = runsIn(world);
    const keyOf = historyKeyFinder(runs);
    const keys = new Set(answer.diagnosed.flatMap((subject) => keyOf(subject) ?? []));
    const siblings = world.diagnosed.filter((subject) => keys.has(keyOf(subject) ?? ""));
    await this.#read(world, siblings, { most: MOST_EARLIER_LOGS });
    return this.#errors.attach(world);
  }

  #askedFor(answer: Answer): Explained[] {
    return this.question.references.length > 0 ? answer.diagnosed : objectsAskedFor(answer, this.question);
  }

  async #read(answer: Answer, diagnosed: Explained[], limits: ReadLimits): Promise<string[]> {
    return this.readsLogs ? this.#errors.read({ ...answer, diagnosed }, limits) : [];
  }
}
