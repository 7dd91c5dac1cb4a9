import { setImmediate } from "node:timers/promises";

export interface Page<T> {
  metadata?: { resourceVersion?: string; continue?: string };
  items?: T[] | null;
}

/** The pages of one list. The server prepares each while the caller works on the one before it. */
export async function* pagesOf<T>(read: (token?: string) => Promise<Page<T>>): AsyncGenerator<Page<T>> {
  let page = await read();
  while (page.metadata?.continue) {
    const next = read(page.metadata.continue);
    // A failure is thrown below, unless the caller has left by then.
    next.catch(() => {});
    // The request is sent only once the event loop has turned.
    await setImmediate();
    yield page;
    page = await next;
  }
  yield page;
}
