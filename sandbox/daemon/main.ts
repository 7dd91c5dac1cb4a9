// The entry point of a sandbox's two long-lived processes. It is bundled into the sandbox's folder.
import { messageOf } from "../../src/api/errors.ts";
import { layoutOf, readSettings } from "../layout.ts";
import { runNode } from "./node.ts";
import { supervise } from "./supervisor.ts";

const [role, folder = ""] = process.argv.slice(2);
const layout = layoutOf(folder);

try {
  if (role === "node") {
    await runNode(layout, readSettings(layout));
  } else {
    await supervise(layout, readSettings(layout));
    process.exit(0);
  }
} catch (error) {
  console.error(messageOf(error));
  process.exit(1);
}
