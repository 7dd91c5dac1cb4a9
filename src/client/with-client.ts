import type { KubeClient } from "../kube/client.ts";
import { connect } from "../kube/connect.ts";
import type { ClientOptions } from "./types.ts";

/** For a function of the library that makes its own connection. */
export async function withClient<T>(options: ClientOptions, use: (client: KubeClient) => Promise<T>): Promise<T> {
  const client = await connect(options);
  try {
    return await use(client);
  } finally {
    client.close();
  }
}
