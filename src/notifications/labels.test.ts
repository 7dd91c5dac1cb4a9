import { expect, it } from "vitest";
import { alertsPathOf } from "./alert.ts";
import { alertLabelOf, parseLabelKeys } from "./labels.ts";

it("gives each key a name that Alertmanager takes", () => {
  const keys = parseLabelKeys("team, app.kubernetes.io/part-of,3rd,team");
  expect(keys.map(alertLabelOf)).toEqual(["team", "app_kubernetes_io_part_of", "_3rd"]);
});

it("takes the longest prefix that Kubernetes does", () => {
  expect(parseLabelKeys(`${"a".repeat(253)}/team`)).toHaveLength(1);
});

it.each([
  ["team=payments", /"team=payments" is not a label's key/],
  ["team,", /"" is not a label's key/],
  ["__name__", /not a label's key/],
  [`${"a".repeat(254)}/team`, /not a label's key/],
  ["team,namespace", /its own label namespace/],
  ["cost-centre,cost.centre", /would both be the alert's label cost_centre/],
])("refuses the keys %s", (text, message) => {
  expect(() => parseLabelKeys(text)).toThrow(message);
});

it.each([
  ["/", "/api/v2/alerts"],
  ["/alertmanager/", "/alertmanager/api/v2/alerts"],
  ["/api/v2/alerts", "/api/v2/alerts"],
])("finds Alertmanager's API from the path %s", (given, path) => {
  expect(alertsPathOf(given)).toBe(path);
});
