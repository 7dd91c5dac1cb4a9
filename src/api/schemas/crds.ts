import { type CustomResourceDefinition, defineCrd } from "./crd.ts";
import { historyCrd } from "./history.ts";
import { clusterPolicyCrd, policyCrd } from "./policy.ts";
import { postMortemCrd } from "./postmortem.ts";
import { taskCrd } from "./task.ts";

/** Made here and not beside each schema, so that the controller and the commands do not pay for it as they start. */
export const CRDS: readonly CustomResourceDefinition[] = [
  taskCrd,
  policyCrd,
  clusterPolicyCrd,
  postMortemCrd,
  historyCrd,
].map(defineCrd);
