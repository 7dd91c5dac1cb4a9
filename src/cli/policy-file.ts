import * as z from "zod";
import { InputError } from "../api/errors.ts";
import { API_VERSION } from "../api/names.ts";
import { CLUSTER_POLICIES, POLICIES, type Policy } from "../api/policy.ts";
import { clusterPolicySpecSchema } from "../api/schemas/policy.ts";
import { withoutNulls } from "../client/build-task.ts";
import { parse } from "../client/validate.ts";
import { readDocuments } from "../files/read-documents.ts";
import { nameOfSource } from "../files/read-objects.ts";
import { policyProblem } from "../policies/validity.ts";
import { kindOf, naming, objectsIn } from "./documents.ts";
import type { Io } from "./io.ts";

const KINDS = [POLICIES.kind, CLUSTER_POLICIES.kind];

const envelope = z.strictObject({
  apiVersion: z.literal(API_VERSION, `must be ${API_VERSION}`),
  kind: z.string(),
  metadata: z.looseObject({ name: z.string().optional(), namespace: z.string().optional() }).optional(),
  spec: clusterPolicySpecSchema,
  status: z.looseObject({}).optional(),
});

/** The policies in a file, a folder or `-`, checked as the API server and the controller would check them. */
export async function readPolicyFile(path: string, defaultNamespace: string, io: Io): Promise<Policy[]> {
  const source = nameOfSource(path);
  const documents = await readDocuments(path, { io, advice: `give a ${KINDS.join(" or a ")}` });
  const policies = naming(source, () =>
    documents
      .flatMap(objectsIn)
      .filter((object) => KINDS.includes(kindOf(object) ?? ""))
      .map((object) => {
        const { kind, metadata = {}, spec } = parse(envelope, withoutNulls(object), []);
        const namespace = kind === POLICIES.kind ? (metadata.namespace ?? defaultNamespace) : undefined;
        const policy = { kind, metadata: { name: metadata.name ?? "draft", namespace }, spec } as Policy;
        const problem = policyProblem(policy);
        if (problem) throw new InputError(problem);
        return policy;
      }),
  );
  if (!policies.some(({ spec }) => spec?.pods))
    throw new InputError(`${source} holds no ${KINDS.join(" or ")} with spec.pods`);
  return policies;
}
